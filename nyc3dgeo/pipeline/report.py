"""Gathers what the report shows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import psycopg
import shapely
from psycopg.rows import dict_row

from nyc3dgeo.db.bulk import read_columns, to_ewkb
from nyc3dgeo.db.settings import map_crs, read_settings
from nyc3dgeo.errors import InputError
from nyc3dgeo.evaluate.metrics import Figures
from nyc3dgeo.geometry.crs import MapCRS
from nyc3dgeo.geometry.vehicle import footprint_corners
from nyc3dgeo.load.photos import read_pixels
from nyc3dgeo.output.figures import spelled
from nyc3dgeo.output.overlay import LONGEST_PX, overlay
from nyc3dgeo.output.report import STANDINGS, Report, ShownPhoto
from nyc3dgeo.output.street_map import MOST_ON_THE_MAP, MapFrame
from nyc3dgeo.pipeline.report_vehicles import gather_vehicles
from nyc3dgeo.pipeline.stored import read_fitted_photo
from nyc3dgeo.progress import warn
from nyc3dgeo.shapes.catalogue import shape_named
from nyc3dgeo.shapes.raster import PosedShape

_N_PHOTOS = 6
# A vehicle less surely placed than this is accused of nothing.
_LANE_M = 3.5
_NARROWEST_NUMBERED = 0.025
_AREAS = {
    "road": "road_surface",
    "sidewalk": "sidewalk",
    "raised_median": "(SELECT * FROM median WHERE is_raised)",
    "painted_median": "(SELECT * FROM median WHERE NOT is_raised)",
    "buildings": "building",
}


def gather_report(
    conn: psycopg.Connection,
    title: str,
    photo_ids: Sequence[int],
    min_score: float,
    figures: Figures | None,
    skipped: list[str],
) -> Report:
    crs = map_crs(conn)
    cameras = read_columns(
        conn,
        """SELECT DISTINCT ARRAY[ST_X(geom), ST_Y(geom)] AS xy, heading_deg
           FROM photos WHERE id = ANY(%s)""",
        [photo_ids],
    )
    sightings = _sightings(conn, crs, photo_ids, min_score)
    frame = MapFrame.around(cameras["xy"], np.array([s["xy"] for s in sightings]).reshape(-1, 2))
    for each in sightings:
        each |= frame.vehicle(each["xy"], each["yaw"], each["size_m"])
    paths = _map_paths(conn, crs, frame) | {
        "cameras": frame.view_cones(cameras["xy"], crs.yaw(cameras["xy"], cameras["heading_deg"])),
        "labels": _label_outlines(conn, crs, frame, photo_ids),
    }
    ((n_sightings, method),) = conn.execute(
        "SELECT count(*), min(method) FROM sighting WHERE photo_id = ANY(%s) AND score >= %s",
        [photo_ids, min_score],
    )
    vehicles = gather_vehicles(conn, crs, frame, photo_ids)
    facts = {
        "Photos": f"{len(photo_ids):,}",
        "Vehicles": f"{vehicles.count:,}",
        f"Sightings scoring {min_score:g} or more": f"{n_sightings:,}",
        "Method": method or "n/a",
        "Coordinate system": f"EPSG:{crs.srid}",
    }
    shown = [
        _shown(conn, crs, each, min_score) for each in _best_photos(conn, photo_ids, min_score)
    ]
    return Report(
        title=title,
        facts=facts,
        frame=frame,
        paths=paths,
        sightings=sightings[::-1],
        n_sightings=n_sightings,
        vehicles=vehicles,
        photos=list(filter(None, shown)),
        figures=spelled(figures or {}),
        skipped=skipped,
        uses_osm=bool(conn.execute("SELECT FROM source WHERE kind = 'osm'").rowcount),
    )


def _sightings(
    conn: psycopg.Connection, crs: MapCRS, photo_ids: Sequence[int], min_score: float
) -> list[dict[str, Any]]:
    with conn.cursor(row_factory=dict_row) as cursor:
        rows = cursor.execute(
            """SELECT s.photo, s.photo_id, x1, y1, x2, type, shape, score, lon, lat, heading_deg,
                      error_m, vehicle_id, below_camera_m,
                      ARRAY[ST_X(geom), ST_Y(geom)] AS xy,
                      ARRAY[length_m, width_m, height_m] AS size_m,
                      CASE WHEN error_m > %s THEN 'usual'
                           WHEN coverage_score < 0.5 THEN 'off_road'
                           WHEN orientation_score = 0
                                AND traffic_deviation(footprint, heading_deg) > 135 THEN 'against'
                           ELSE 'usual' END AS standing
               FROM (SELECT * FROM all_sightings WHERE photo_id = ANY(%s) AND score >= %s
                     ORDER BY score DESC LIMIT %s) s
               JOIN (SELECT id, below_camera_m FROM sighting) own USING (id)
               ORDER BY score DESC""",
            [_LANE_M, photo_ids, min_score, MOST_ON_THE_MAP],
        ).fetchall()
    xy = np.array([row["xy"] for row in rows]).reshape(-1, 2)
    yaws = crs.yaw(xy, [row["heading_deg"] for row in rows])
    return [row | {"yaw": yaw} for row, yaw in zip(rows, yaws, strict=True)]


def _map_paths(conn: psycopg.Connection, crs: MapCRS, frame: MapFrame) -> dict[str, str]:
    # A wide map is simplified to what a screen can show of it.
    view = {"area": to_ewkb(frame.surroundings, crs.srid), "detail": frame.width_m / 10_000}
    paths = {}
    for name, rows in _AREAS.items():
        query = f"""SELECT ST_AsBinary(ST_Simplify(geom, %(detail)s)) AS wkb
                    FROM {rows} own WHERE geom && %(area)s::geometry"""
        paths[name] = frame.polygons(shapely.from_wkb(read_columns(conn, query, view)["wkb"]))
    one_way = read_columns(
        conn,
        """SELECT ARRAY[ST_X(middle), ST_Y(middle)] AS xy, heading_deg
           FROM road_segment, ST_Centroid(geom) AS middle
           WHERE NOT two_way AND geom && %(area)s::geometry
             AND ST_Length(geom) > 50 * %(detail)s""",
        view,
    )
    xy = one_way["xy"].reshape(-1, 2)
    return paths | {"directions": frame.arrows(xy, crs.yaw(xy, one_way["heading_deg"]))}


def _label_outlines(
    conn: psycopg.Connection, crs: MapCRS, frame: MapFrame, photo_ids: Sequence[int]
) -> str:
    """One for each place where a vehicle was labelled, to the nearest few metres."""
    found = read_columns(
        conn,
        """SELECT DISTINCT ON (track, ST_SnapToGrid(geom, 5))
                  ARRAY[ST_X(geom), ST_Y(geom)] AS xy, coalesce(heading_deg, 0) AS heading_deg,
                  ARRAY[coalesce(length_m, 1), coalesce(width_m, 1)] AS size_m
           FROM labels WHERE geom IS NOT NULL AND photo_id = ANY(%s) LIMIT %s""",
        [photo_ids, MOST_ON_THE_MAP],
    )
    xy, size_m = found["xy"].reshape(-1, 2), found["size_m"].reshape(-1, 2)
    corners = footprint_corners(xy, crs.yaw(xy, found["heading_deg"]), size_m)
    return frame.lines(corners[:, [0, 1, 2, 3, 0]])


def _best_photos(conn: psycopg.Connection, photo_ids: Sequence[int], min_score: float) -> list[int]:
    """Many large and confident vehicles, and the best of each viewpoint before any second best."""
    rows = conn.execute(
        """SELECT p.id
           FROM photos p,
                LATERAL (SELECT sum(score * sqrt((y2 - y1) / p.height_px)) AS worth
                         FROM all_sightings WHERE photo_id = p.id AND score >= %s) own
           WHERE p.id = ANY(%s)
           ORDER BY worth IS NULL, row_number() OVER (
                        PARTITION BY ST_SnapToGrid(p.geom, 15), round(p.heading_deg / 45)
                        ORDER BY worth DESC NULLS LAST, p.photo),
                    worth DESC, p.photo
           LIMIT %s""",
        [min_score, photo_ids, _N_PHOTOS],
    )
    return [photo_id for (photo_id,) in rows]


def _shown(
    conn: psycopg.Connection, crs: MapCRS, photo_id: int, min_score: float
) -> ShownPhoto | None:
    camera, photo = read_fitted_photo(conn, photo_id)
    try:
        image = read_pixels(
            Path(photo["path"]), LONGEST_PX / max(camera.lens.width_px, camera.lens.height_px)
        )
    except InputError as error:
        warn(f"The report leaves out a photo: {error}")
        return None
    sightings = sorted(_sightings(conn, crs, [photo_id], min_score), key=lambda each: each["x1"])
    shapes = []
    for each in sightings:
        position = (*each["xy"], camera.position[2] - each["below_camera_m"])
        shape, (_, colour) = shape_named(each["shape"]), STANDINGS[each["standing"]]
        shapes.append(PosedShape(shape, position, each["yaw"], each["size_m"], colour))
        each["left"] = round(50 * (each["x1"] + each["x2"]) / camera.lens.width_px, 2)
        each["has_room"] = each["x2"] - each["x1"] > _NARROWEST_NUMBERED * camera.lens.width_px
        each["top"] = round(max(100 * each["y1"] / camera.lens.height_px, 6), 2)
    time = photo["taken_at"] and photo["taken_at"].astimezone(read_settings(conn).timezone)
    when = f"{time:%Y-%m-%d %H:%M:%S %Z}" if time else ""
    return ShownPhoto(photo_id, photo["name"], when, overlay(image, camera, shapes), sightings)
