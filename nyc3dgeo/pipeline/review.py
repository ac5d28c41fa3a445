"""What a reviewer reads: the vehicles in part of the map, their flags, and each one's evidence."""

from dataclasses import replace
from typing import Any

import numpy as np
import psycopg
from PIL import Image
from psycopg.rows import dict_row

from nyc3dgeo.db.settings import map_crs, read_settings
from nyc3dgeo.errors import MissingError
from nyc3dgeo.output.overlay import draw_shapes
from nyc3dgeo.output.palette import BLOCKING, OFFENCES
from nyc3dgeo.pipeline.labelling.standpoint import read_standpoint
from nyc3dgeo.pipeline.query_needs import what_is_missing
from nyc3dgeo.pipeline.stored import read_fitted_photo
from nyc3dgeo.shapes.catalogue import shape_named
from nyc3dgeo.shapes.raster import PosedShape

FLAGS = OFFENCES | {"blocked": ("Blocking a zone", BLOCKING)}

_MOST_VEHICLES, _MOST_FLAGS = 1500, 500
_CELLS_ACROSS = 40
_PICTURE_PX = np.array([420, 280])
_IN_VIEW = "geom && ST_MakeEnvelope(%s, %s, %s, %s, (SELECT srid FROM settings))"

type Rows = list[dict[str, Any]]


def vehicles_in(conn: psycopg.Connection, bounds: tuple[float, ...]) -> dict[str, Rows]:
    """Too many to draw come as counts in the cells of a grid."""
    cursor = conn.cursor(row_factory=dict_row)
    query = f"SELECT id FROM vehicle WHERE {_IN_VIEW} LIMIT {_MOST_VEHICLES + 1}"
    ids = [own for (own,) in conn.execute(query, bounds, prepare=False)]
    if len(ids) <= _MOST_VEHICLES:
        cursor.execute(
            """SELECT id, type, state, ST_X(geom) AS x, ST_Y(geom) AS y,
                      ST_AsGeoJSON(footprint, 2)::json #> '{coordinates, 0}' AS footprint,
                      ST_AsGeoJSON(ST_Simplify(path, 0.3), 2)::json -> 'coordinates' AS path
               FROM vehicle WHERE id = ANY(%s) ORDER BY id""",
            [ids],
        )
        return {"vehicles": cursor.fetchall(), "clusters": []}
    cell_m = 2.0 ** np.round(np.log2((bounds[2] - bounds[0]) / _CELLS_ACROSS))
    cursor.execute(
        f"""SELECT avg(x) AS x, avg(y) AS y, count(*)
            FROM (SELECT ST_X(geom) AS x, ST_Y(geom) AS y FROM vehicle WHERE {_IN_VIEW}) own
            GROUP BY floor(x / {cell_m}), floor(y / {cell_m})""",
        bounds,
        prepare=False,
    )
    return {"vehicles": [], "clusters": cursor.fetchall()}


def flags(conn: psycopg.Connection) -> Rows:
    """For each query that accuses vehicles: how many rows it has, and the longest of them."""
    found = []
    for name, (title, colour) in FLAGS.items():
        rows = conn.cursor(row_factory=dict_row).execute(
            f"""SELECT vehicle_id, type, duration_s, {_local("since")} AS since,
                       {"name" if name == "blocked" else "street"} AS place,
                       ST_X(ST_Centroid(geom)) AS x, ST_Y(ST_Centroid(geom)) AS y,
                       count(*) OVER () AS total
                FROM {name} WHERE vehicle_id IS NOT NULL
                ORDER BY duration_s DESC NULLS LAST, id LIMIT {_MOST_FLAGS}""",
            _zone(conn),
        )
        missing = what_is_missing(conn, name.replace("_", "-"))
        found.append({"title": title, "colour": colour, "rows": rows.fetchall(), "note": missing})
    return found


def vehicle(conn: psycopg.Connection, vehicle_id: int) -> dict[str, Any]:
    """With its sightings in the order of time, each with the links that tie it to the others."""
    cursor, keys = conn.cursor(row_factory=dict_row), _zone(conn) | {"id": vehicle_id}
    found = cursor.execute(
        f"""SELECT id, type, colour, paint, state, error_m, speed_m_per_s, track,
                   ST_X(geom) AS x, ST_Y(geom) AS y, source_id IS NULL AS is_from_photos,
                   {_local("first_seen")} AS first_seen, {_local("last_seen")} AS last_seen
            FROM vehicle WHERE id = %(id)s""",
        keys,
    ).fetchone()
    if found is None:
        raise MissingError(f"There is no vehicle {vehicle_id} any more. Pick one on the map.")
    sightings = cursor.execute(
        f"""SELECT s.id, photo_id, p.name AS photo, score, {_local("seen_at")} AS seen_at,
                   ST_X(s.geom) AS x, ST_Y(s.geom) AS y
            FROM sighting s JOIN photo p ON p.id = photo_id
            WHERE vehicle_id = %(id)s ORDER BY s.seen_at, p.name""",
        keys,
    ).fetchall()
    query = """SELECT sighting_id, other_sighting_id, probability, decided_by
               FROM links WHERE vehicle_id = %(id)s"""
    return found | {"sightings": sightings, "links": cursor.execute(query, keys).fetchall()}


def sighting_picture(conn: psycopg.Connection, sighting_id: int) -> Image.Image:
    """Its part of the photo, with its shape drawn in."""
    row = conn.execute(
        """SELECT s.photo_id, ARRAY[x1, y1, x2, y2], shape, ST_X(geom), ST_Y(geom), below_camera_m,
                  heading_deg, length_m, width_m, height_m
           FROM sighting s JOIN detection d ON d.id = detection_id WHERE s.id = %s""",
        [sighting_id],
    ).fetchone()
    if row is None:
        raise MissingError(f"There is no sighting {sighting_id} any more. Reload the page.")
    photo_id, box, shape, x, y, below_m, heading_deg, *size_m = row
    camera, _ = read_fitted_photo(conn, photo_id)
    low, high = np.reshape(box, (2, 2))
    scale = (_PICTURE_PX / (1.5 * (high - low).clip(8))).min()
    corner, lens = (low + high - _PICTURE_PX / scale) / 2, camera.lens
    photo = Image.fromarray(read_standpoint(conn, photo_id).pixels(scale))
    extent = np.r_[corner, corner + _PICTURE_PX / scale] * photo.width / lens.width_px
    picture = photo.crop(extent.tolist()).resize(_PICTURE_PX.tolist(), Image.Resampling.LANCZOS)
    width_px, height_px = _PICTURE_PX / scale
    cx_px, cy_px = (lens.cx_px, lens.cy_px) - corner
    window = replace(lens, width_px=width_px, height_px=height_px, cx_px=cx_px, cy_px=cy_px)
    position, yaw = (x, y, camera.position[2] - below_m), map_crs(conn).yaw((x, y), heading_deg)
    posed = PosedShape(shape_named(shape), position, float(yaw), size_m, (255, 255, 255))
    draw_shapes(picture, replace(camera, lens=window), [posed])
    return picture


def _zone(conn: psycopg.Connection) -> dict[str, Any]:
    return {"zone": str(read_settings(conn).timezone or "UTC")}


def _local(column: str) -> str:
    return f"to_char({column} AT TIME ZONE %(zone)s, 'YYYY-MM-DD HH24:MI:SS')"
