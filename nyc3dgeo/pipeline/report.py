"""Gathers what the report shows."""

from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

import numpy as np
import psycopg
import shapely

from nyc3dgeo.db.bulk import read_columns, to_ewkb
from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.evaluate.metrics import Figures
from nyc3dgeo.geometry.crs import MapCRS
from nyc3dgeo.geometry.vehicle import footprint_corners
from nyc3dgeo.output.figures import period, spelled
from nyc3dgeo.output.overlay import LONGEST_PX, overlay
from nyc3dgeo.output.pictures import as_jpeg
from nyc3dgeo.output.report import STANDINGS, Report, ShownPhoto
from nyc3dgeo.output.street_map import MOST_ON_THE_MAP, MapFrame
from nyc3dgeo.pipeline.answers import Answers
from nyc3dgeo.pipeline.report_traffic import gather_traffic
from nyc3dgeo.pipeline.report_vehicles import gather_vehicles
from nyc3dgeo.pipeline.scope import OWN_PHOTOS, OWN_SIGHTINGS, Scope
from nyc3dgeo.pipeline.shots import Shot, from_each, read_shots
from nyc3dgeo.pipeline.stored import read_fitted_photo
from nyc3dgeo.shapes.catalogue import shape_named
from nyc3dgeo.shapes.raster import PosedShape

_N_PHOTOS, _QUALITY = 6, 86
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
    scope: Scope, title: str, answers: Answers, figures: Figures | None, skipped: list[str]
) -> Report:
    conn, crs, frame = scope.conn, map_crs(scope.conn), scope.frame
    cameras = read_columns(
        conn,
        f"SELECT DISTINCT ARRAY[ST_X(geom), ST_Y(geom)] AS xy, heading_deg FROM {OWN_PHOTOS} p",
        scope.parameters,
    )
    camera_xy = cameras["xy"].reshape(-1, 2)
    # Loaded tracks are their sightings, so there is nothing more to see in those.
    sightings = _sightings(scope, crs) if scope.photo_ids else []
    for each in sightings:
        each |= frame.vehicle(each["xy"], each["yaw"], each["size_m"])
    paths = _map_paths(conn, crs, frame) | {
        "cameras": frame.view_cones(camera_xy, crs.yaw(camera_xy, cameras["heading_deg"])),
        "labels": _label_outlines(conn, crs, frame, scope.photo_ids),
    }
    vehicles = gather_vehicles(scope, crs)
    return Report(
        title=title,
        period=scope.local_span and period(*scope.local_span),
        facts=_facts(scope, vehicles.count),
        frame=frame,
        paths=paths,
        sightings=sightings[::-1],
        n_sightings=scope.n_sightings,
        vehicles=vehicles,
        traffic=gather_traffic(scope, answers),
        photos=_shown_photos(scope, crs),
        figures=spelled(figures or {}),
        skipped=skipped,
        credit=scope.credit,
    )


def _facts(scope: Scope, n_vehicles: int) -> dict[str, str]:
    (found,) = scope.rows(f"SELECT min(method) FROM {OWN_SIGHTINGS} s WHERE photo_id IS NOT NULL")
    facts = {
        "Photos": scope.photo_ids and f"{len(scope.photo_ids):,}",
        "Vehicles": f"{n_vehicles:,}",
        f"Sightings scoring {scope.min_score:g} or more": f"{scope.n_sightings:,}",
        "Method": found["min"],
        "Coordinate system": f"EPSG:{map_crs(scope.conn).srid}",
    }
    return {name: value for name, value in facts.items() if value}


def _sightings(scope: Scope, crs: MapCRS) -> list[dict[str, Any]]:
    rows = scope.rows(
        f"""SELECT photo, s.photo_id, x1, y1, x2, s.type, s.shape, s.score, lon, lat, s.heading_deg,
                   s.error_m, s.vehicle_id, below_camera_m,
                   ARRAY[ST_X(s.geom), ST_Y(s.geom)] AS xy,
                   ARRAY[s.length_m, s.width_m, s.height_m] AS size_m,
                   CASE WHEN s.error_m > %(lane_m)s THEN 'usual'
                        WHEN s.coverage_score < 0.5 THEN 'off_road'
                        WHEN s.orientation_score = 0
                             AND traffic_deviation(s.footprint, s.heading_deg) > 135 THEN 'against'
                        ELSE 'usual' END AS standing
            FROM (SELECT * FROM {OWN_SIGHTINGS} own WHERE photo_id IS NOT NULL
                  ORDER BY score DESC LIMIT {MOST_ON_THE_MAP}) s
            JOIN all_sightings USING (id)
            ORDER BY s.score DESC""",
        lane_m=_LANE_M,
    )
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


def _shown_photos(scope: Scope, crs: MapCRS) -> list[ShownPhoto]:
    best = _best_photos(scope.conn, scope.photo_ids, scope.min_score)
    shots = {shot.id: shot for shot in read_shots(scope.conn, best)}
    cameras = {each: read_fitted_photo(scope.conn, each)[0] for each in shots}
    sightings = {
        each: sorted(_sightings(replace(scope, photo_ids=[each]), crs), key=itemgetter("x1"))
        for each in shots
    }
    zone = scope.zone

    def shown(shot: Shot) -> ShownPhoto:
        camera, shapes = cameras[shot.id], []
        for each in sightings[shot.id]:
            position = (*each["xy"], camera.position[2] - each["below_camera_m"])
            shape, (_, colour) = shape_named(each["shape"]), STANDINGS[each["standing"]]
            shapes.append(PosedShape(shape, position, each["yaw"], each["size_m"], colour))
            each["left"] = round(50 * (each["x1"] + each["x2"]) / shot.width_px, 2)
            each["has_room"] = each["x2"] - each["x1"] > _NARROWEST_NUMBERED * shot.width_px
            each["top"] = round(max(100 * each["y1"] / shot.height_px, 6), 2)
        jpeg = as_jpeg(np.asarray(overlay(shot.pixels(LONGEST_PX), camera, shapes)), _QUALITY)
        when = f"{shot.taken_at.astimezone(zone):%Y-%m-%d %H:%M:%S %Z}" if shot.taken_at else ""
        return ShownPhoto(shot.id, shot.name, when, jpeg, sightings[shot.id])

    made = from_each(list(shots.values()), shown)
    return [made[each] for each in best if each in made]
