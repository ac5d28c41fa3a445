import zipfile

import psycopg

from nyc3dgeo.db.server import EmbeddedServer
from nyc3dgeo.output.qgis.login import login_for, needs_password
from tests.street import load_photos


def test_no_password_is_in_the_project_or_saved_unasked(cli, conn, db, tmp_path, monkeypatch):
    load_photos(conn, tmp_path)
    passwords = tmp_path / "pgpass"
    passwords.write_text("elsewhere:5432:*:me:mine")
    monkeypatch.setenv("PGPASSFILE", str(passwords))
    url = EmbeddedServer().url(db)

    log = cli("qgis", "--out", tmp_path / "live.qgz", "--db", url).stderr

    project = zipfile.ZipFile(tmp_path / "live.qgz").read("project.qgs").decode()
    assert "host='127.0.0.1'" in project
    assert conn.info.password not in project + log
    assert "--save-password" in log
    assert passwords.read_text() == "elsewhere:5432:*:me:mine"

    cli("qgis", "--out", tmp_path / "live.qgz", "--db", url, "--save-password")

    assert passwords.read_text().endswith("\nelsewhere:5432:*:me:mine")
    with psycopg.connect(url) as known, psycopg.connect(**login_for(known)) as like_qgis:
        assert like_qgis.pgconn.used_password


def test_the_embedded_server_asks_qgis_for_no_password(conn):
    assert not needs_password(conn)
    psycopg.connect(**login_for(conn)).close()


def test_an_empty_database_gives_no_project(cli, db, tmp_path):
    refusal = cli("qgis", "--out", tmp_path / "live.qgz", "--db", db, status=1).stderr

    assert "is empty" in refusal
    assert not list(tmp_path.iterdir())
