"""A QGIS project that reads the database."""

from pathlib import Path

import psycopg
from psycopg import sql

from nyc3dgeo.db.schema import SCHEMA
from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.errors import InputError
from nyc3dgeo.output import MOST_PICTURES
from nyc3dgeo.output.palette import OFFENCES
from nyc3dgeo.output.qgis.clock import LOCAL_COLUMNS
from nyc3dgeo.output.qgis.login import login_for
from nyc3dgeo.output.qgis.project import SUFFIXES, files_folder, is_replaceable, write_project
from nyc3dgeo.output.qgis.sources import Source, in_postgis
from nyc3dgeo.output.qgis.tables import TABLES, Table
from nyc3dgeo.pipeline.project import gather_project, write_relief
from nyc3dgeo.pipeline.project_pictures import ProjectPictures
from nyc3dgeo.pipeline.scope import Scope

# These come and go only with a load, and an empty one would stand in for a map that is missing.
_ONLY_IF_LOADED = ("roadbed", "sidewalk", "median", "buildings")


def write_live_project(
    conn: psycopg.Connection, path: Path, most_pictures: int = MOST_PICTURES
) -> None:
    """With no password in it. Its pictures and its elevation are copies, in a folder beside it."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path} is not a name for a QGIS project. End it in .qgz or .qgs.")
    if not is_replaceable(path):
        raise InputError(
            f"{path} was saved by QGIS or something else, so it is kept. "
            "Delete it, or choose another name with --out."
        )
    scope = Scope.whole(conn)
    sources = {
        name: _source(scope, table)
        for name, table in TABLES.items()
        if name not in _ONLY_IF_LOADED
        or conn.execute(f"SELECT FROM {table.relation} LIMIT 1").rowcount
    }
    evidence = conn.execute(" UNION ".join(f"SELECT photo FROM {name}" for name in OFFENCES))
    pictures = ProjectPictures(scope, [photo for (photo,) in evidence if photo], most_pictures)
    project = gather_project(scope, conn.info.dbname, sources, pictures)
    pictures.write(files_folder(path))
    write_relief(path, project)
    write_project(path, project)


def _source(scope: Scope, table: Table) -> Source:
    conn, srid, zone = scope.conn, map_crs(scope.conn).srid, sql.quote(scope.zone.key)
    local = "".join(
        f", {column} AT TIME ZONE {zone} AS {name}"
        for column, name in zip(table.times or (), LOCAL_COLUMNS, strict=False)
    )
    ((kind,),) = conn.execute(
        """SELECT type FROM geometry_columns
           WHERE (f_table_schema, f_table_name, f_geometry_column) = (%s, %s, %s)""",
        [SCHEMA, table.relation, table.geometry],
    )
    query = f"SELECT *{local} FROM {SCHEMA}.{table.relation}"
    return in_postgis(login_for(conn), query, table.key, table.geometry, kind, srid)
