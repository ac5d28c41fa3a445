import subprocess
import sys
from pathlib import Path

import psycopg
import pytest
import shapely

from nyc3dgeo.db.connection import open_database
from nyc3dgeo.db.server import EmbeddedServer
from nyc3dgeo.db.settings import configure
from nyc3dgeo.errors import DatabaseError, InputError
from tests.street import SRID, car_at, load, one, write_raster, write_vector


def test_alembic_builds_the_declared_schema(server):
    for command in (["upgrade", "head"], ["check"]):
        result = subprocess.run(
            [sys.executable, "-m", "alembic", "-x", "db=by_alembic", *command],
            cwd=Path(__file__).parents[2],
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == 0, result.stdout + result.stderr
    assert "No new upgrade operations" in result.stdout


def test_the_public_views_have_typed_geometries(conn):
    typed = conn.execute(
        """SELECT f_table_name::text, type, srid FROM geometry_columns
           WHERE f_geometry_column = 'geom'
           AND f_table_name IN ('photos', 'sightings', 'vehicles', 'labels') ORDER BY 1"""
    ).fetchall()

    assert typed == [
        (name, "POINT", SRID) for name in ("labels", "photos", "sightings", "vehicles")
    ]


def test_the_crs_is_fixed_once_there_is_data(conn, tmp_path):
    load(conn, "roadbed", write_vector(tmp_path / "a.gpkg", [shapely.box(0, 0, 9, 9)]))

    with pytest.raises(InputError, match="holds data in EPSG:32618"):
        configure(conn, "EPSG:32118")


def test_a_database_from_a_newer_version_is_left_alone(conn, db):
    conn.execute("UPDATE nyc3dgeo_version SET version_num = 'future'")
    conn.execute("UPDATE settings SET sql_fingerprint = 'future'")

    with pytest.raises(DatabaseError, match="made by a newer nyc3dgeo"), open_database(db):
        pass


def test_an_ordinary_role_on_its_own_server_touches_only_our_schema(server, tmp_path):
    server.execute("DROP ROLE IF EXISTS analyst")
    server.execute("CREATE ROLE analyst LOGIN PASSWORD 'example-pw'")
    server.execute("CREATE DATABASE theirs OWNER analyst")
    url = "postgresql://analyst:example-pw@" + EmbeddedServer().url("theirs").split("@")[1]
    with pytest.raises(DatabaseError, match="CREATE EXTENSION"), open_database(url, create=True):
        pass
    with EmbeddedServer().connect("theirs") as admin:
        admin.execute("CREATE EXTENSION postgis_raster CASCADE")
    with psycopg.connect(url) as theirs:
        theirs.execute("CREATE TABLE roadbed AS SELECT 'mine' AS owner")

    with open_database(url, create=True) as conn:
        load(conn, "roadbed", write_vector(tmp_path / "a.gpkg", [shapely.box(0, -9, 9, 9)]))
        load(conn, "elevation", write_raster(tmp_path / "a.tif", [[5, 5], [5, 5]]))

    with psycopg.connect(url) as theirs:
        assert one(theirs, "SELECT nyc3dgeo.road_coverage(%s::geometry)", car_at(4, 0)) == 1
        height = "SELECT nyc3dgeo.ground_height(ST_Centroid(%s::geometry))"
        assert one(theirs, height, car_at(1, -1)) == 5
        assert one(theirs, "SHOW postgis.gdal_enabled_drivers") == "DISABLE_ALL"
        assert one(theirs, "SELECT owner FROM roadbed") == "mine"
        public = "SELECT array_agg(tablename::text) FROM pg_tables WHERE schemaname = 'public'"
        assert sorted(one(theirs, public)) == ["roadbed", "spatial_ref_sys"]
