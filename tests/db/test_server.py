import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

from nyc3dgeo.db.catalogue import database_for_scene
from nyc3dgeo.db.server import EmbeddedServer
from tests.street import one

# Imports come first, because the account may not be able to read this Python or the checkout.
AS_ORDINARY_USER = """
import os, sys, asyncio, encodings.idna, rattler
import nyc3dgeo.db.server as server
os.setgroups([]), os.setgid(int(sys.argv[2])), os.setuid(int(sys.argv[1]))
with server.EmbeddedServer().connect("postgres") as conn:
    conn.execute("CREATE EXTENSION postgis_raster CASCADE")
server.EmbeddedServer().stop()
"""


@pytest.fixture
def fresh_home(cli):
    """The environment of a machine where nothing is installed."""
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o755)
    environment = os.environ | {"NYC3DGEO_HOME": str(folder / "home")}
    yield environment
    cli("db", "stop", env=environment)
    shutil.rmtree((folder / "home/server").resolve(), ignore_errors=True)
    shutil.rmtree(folder)


def test_the_server_is_on_loopback_and_wants_its_password(db):
    url = EmbeddedServer().url(db)

    with psycopg.connect(url) as conn:
        assert one(conn, "SHOW listen_addresses") == "127.0.0.1"
        assert one(conn, "SELECT length('Straße')") == 6
        assert one(conn, "SELECT count(*) FROM sightings") == 0
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        psycopg.connect(url, password="wrong")
    assert (EmbeddedServer().folder / "private").stat().st_mode & 0o077 == 0


def test_two_scenes_in_folders_of_one_name_get_a_database_each(server, tmp_path):
    first, second = (tmp_path / day / "corner" / "scene.toml" for day in ("monday", "tuesday"))

    names = [database_for_scene(path, "corner") for path in (first, second, first, second)]

    assert names[0] == "corner" != names[1]
    assert names[2:] == names[:2]


def test_an_unreachable_server_is_named_without_its_password(cli):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"postgresql://me:example-pw@127.0.0.1:{closed.getsockname()[1]}/city"
        message = cli("status", "--db", url, status=1).stderr

    assert "Cannot connect to the database city on 127.0.0.1" in message
    assert "example-pw" not in message


def test_commands_that_start_at_once_share_one_new_server(cli, fresh_home):
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(lambda db: cli("init", "--db", db, env=fresh_home), "aab"))

    assert sum("Installing PostgreSQL" in run.stderr for run in runs) == 1
    listed = cli("db", "list", "--format", "csv", env=fresh_home).stdout.splitlines()
    assert [line.split(",")[0] for line in listed] == ["name", "a", "b"]


@pytest.mark.slow
def test_a_killed_server_comes_back_with_its_data(cli, fresh_home):
    cli("init", "--timezone", "Europe/Berlin", env=fresh_home)
    lock = Path(fresh_home["NYC3DGEO_HOME"]) / "server/private/data/postmaster.pid"
    os.kill(int(lock.read_text().split()[0]), signal.SIGKILL)
    time.sleep(2)

    assert "Europe/Berlin" in cli("status", env=fresh_home).stdout


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests already run as an ordinary user")
def test_an_ordinary_user_gets_a_server(fresh_home):
    user, folder = pwd.getpwnam("daemon"), Path(fresh_home["NYC3DGEO_HOME"]).parent
    os.chown(folder, user.pw_uid, user.pw_gid)

    subprocess.run(
        [sys.executable, "-c", AS_ORDINARY_USER, str(user.pw_uid), str(user.pw_gid)],
        env=fresh_home | {"HOME": str(folder)},
        cwd=folder,
        check=True,
    )

    assert (folder / "home/server/private/data").stat().st_uid == user.pw_uid


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="only root's server runs as another user")
def test_roots_private_folder_stays_private(cli, fresh_home):
    private = Path(fresh_home["NYC3DGEO_HOME"]).parent
    private.chmod(0o700)

    assert "cannot run as root" in cli("init", env=fresh_home).stderr
    assert private.stat().st_mode & 0o777 == 0o700
