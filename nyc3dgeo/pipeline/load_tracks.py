"""Writes given tracks as sightings and vehicles. The caller holds the transaction."""

from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import psycopg
import shapely
from numpy.typing import NDArray

from nyc3dgeo.db.bulk import copy_columns, new_ids
from nyc3dgeo.db.settings import crs_for_data, read_settings
from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.crs import LONLAT, MapCRS
from nyc3dgeo.geometry.vehicle import footprint_corners
from nyc3dgeo.load.area import read_area
from nyc3dgeo.load.boxes.model import SIZE
from nyc3dgeo.load.files import dataset_hash
from nyc3dgeo.load.maps.features import keep_dimension
from nyc3dgeo.load.tracks import read_tracks
from nyc3dgeo.load.traffic_sources import TrackSource
from nyc3dgeo.load.watches import watched_spans
from nyc3dgeo.match.given_tracks import follow
from nyc3dgeo.match.joining.groups import Groups
from nyc3dgeo.pipeline.freshness import fingerprint
from nyc3dgeo.pipeline.sources import claim_source, crs_for_places, set_area
from nyc3dgeo.pipeline.vehicle_rows import fused_columns, point_columns

_AROUND_EXTENT_M = 5.0
_CONTINUOUS_STEP_S, _SPARSE_STEP_S = 10.0, 300.0


def load_tracks(conn: psycopg.Connection, source: TrackSource) -> tuple[int, int, bool]:
    """The source's id, its number of tracks, and whether they changed."""
    area = read_area(source.area, LONLAT).wkt if source.area else None
    options = source.model_dump(exclude={"path", "area"})
    content = fingerprint(dataset_hash(source.path), options, area, read_settings(conn).timezone)
    source_id, changed = claim_source(conn, "tracks", source.path, "", content)
    if changed:
        for table in ("sighting", "vehicle", "viewshed"):
            conn.execute(f"DELETE FROM {table} WHERE source_id = %s", [source_id])
        _write(conn, source_id, source)
    ((count,),) = conn.execute("SELECT count(*) FROM vehicle WHERE source_id = %s", [source_id])
    return source_id, count, changed


def _write(conn: psycopg.Connection, source_id: int, source: TrackSource) -> None:
    def zone_at(lonlat: NDArray) -> ZoneInfo | None:
        crs_for_places(conn, source.path, lonlat, LONLAT)
        return read_settings(conn).timezone

    rows = read_tracks(source, zone_at)
    lonlat = rows[["lon", "lat"]].to_numpy()
    for lon, lat in lonlat[np.r_[lonlat.argmin(axis=0), lonlat.argmax(axis=0)]]:
        crs = crs_for_data(conn, f"Part of {source.path}", lon, lat)
    xy = crs.from_lonlat(lonlat)
    _write_viewsheds(conn, source_id, source, rows, xy, crs)
    _write_vehicles(conn, source_id, rows, xy, crs)
    conn.execute("ANALYZE vehicle, sighting, track_point")


def _write_vehicles(
    conn: psycopg.Connection, source_id: int, rows: pd.DataFrame, xy: NDArray, crs: MapCRS
) -> None:
    given = {name: column.to_numpy() for name, column in rows.items()}
    groups, size_m = Groups(given["vehicle"]), rows[SIZE].to_numpy()
    yaw, yaw_error = crs.yaw(xy, given["heading_deg"]), np.radians(given["heading_error_deg"])
    fused = follow(groups, given["time_s"], xy, given["error_m"], yaw, yaw_error, size_m)
    seen_at = _as_text(given["time_s"])
    ids, common = new_ids(conn, "vehicle", len(groups)), {"source_id": source_id, "score": 1}
    vehicles = {
        "id": ids,
        **{name: given[name][fused.surest] for name in ("track", "type", "elevation_m")},
        "n_sightings": groups.sizes,
        "first_seen": seen_at[groups.first],
        "last_seen": seen_at[groups.last],
    }
    copy_columns(conn, "vehicle", common | vehicles | fused_columns(fused, crs), crs.srid)
    conn.execute("ANALYZE vehicle")  # or each foreign key's check may scan the table

    own = {"vehicle_id": ids[groups.of_row], "seen_at": seen_at}
    points = point_columns(fused.poses, crs)
    sightings = {
        "id": new_ids(conn, "sighting", len(rows)),
        **{name: given[name] for name in ("track", "type", "elevation_m", "error_m", *SIZE)},
        "sensor": [camera or None for camera in given["camera"]],
        "method": "tracks",
        "geom": shapely.points(xy),
        "footprint": shapely.polygons(footprint_corners(xy, fused.poses.yaw, size_m)),
        "heading_deg": points["heading_deg"],
    }
    copy_columns(conn, "sighting", common | own | sightings, crs.srid)
    conn.execute("ANALYZE sighting (id)")
    copy_columns(conn, "track_point", own | points | {"sighting_id": sightings["id"]}, crs.srid)


def _write_viewsheds(
    conn: psycopg.Connection,
    source_id: int,
    source: TrackSource,
    rows: pd.DataFrame,
    xy: NDArray,
    crs: MapCRS,
) -> None:
    """One for each camera that the file names, or else one for the file."""
    cameras = rows.groupby("camera").indices
    hulls = [shapely.linestrings(xy[np.r_[own, own[0]]]).convex_hull for own in cameras.values()]
    areas = shapely.buffer(hulls, _AROUND_EXTENT_M, quad_segs=2)
    if source.area:
        given = read_area(source.area, crs.crs)
        if not shapely.intersects(areas, given).all():
            raise InputError(
                f"The vehicles of {source.path} lie outside --area. Give the ground that was "
                "watched, longitude first, or leave it out to take their extent."
            )
        areas = shapely.intersection(areas, given) if len(cameras) > 1 else np.array([given])
    set_area(conn, source_id, areas)

    steps_s = rows.groupby(["vehicle", "camera"]).time_s.diff().dropna().to_numpy()
    # A survey, with one row for each vehicle, is a series of snapshots.
    between_s = steps_s if len(steps_s) else np.diff(np.unique(rows.time_s))
    step_s = round(float(np.median(between_s)), 5) if len(between_s) else 1.0
    ids = new_ids(conn, "viewshed", len(cameras))
    viewsheds = {
        "id": ids,
        "source_id": source_id,
        "sensor": [camera or None for camera in cameras],
        "name": [camera or source.path.name for camera in cameras],
        "geom": keep_dimension(areas, 2),
        "north_deg": 90 - np.degrees(crs.north_yaw(xy[[own[0] for own in cameras.values()]])),
        "is_continuous": bool(len(steps_s)) and step_s <= _CONTINUOUS_STEP_S,
        "step_s": step_s,
        "margin_s": 0 if len(steps_s) else min(step_s / 2, 86_400),
    }
    copy_columns(conn, "viewshed", viewsheds, crs.srid)
    max_gap_s = source.max_gap_s or (3 * step_s if step_s > _SPARSE_STEP_S else None)
    for viewshed_id, own in zip(ids.tolist(), cameras.values(), strict=True):
        times_s = rows.time_s.iloc[own]
        arrivals_s = times_s.groupby(rows.vehicle.iloc[own]).min()
        since_s, until_s = watched_spans(times_s.to_numpy(), arrivals_s.to_numpy(), max_gap_s).T
        if len(steps_s):
            n_looks = 1 + np.rint((until_s - since_s) / step_s).astype(int)
        else:
            looks_s = np.unique(times_s)
            n_looks = 1 + np.searchsorted(looks_s, until_s) - np.searchsorted(looks_s, since_s)
        watches = {"since": _as_text(since_s), "until": _as_text(until_s), "n_looks": n_looks}
        copy_columns(conn, "watch", watches | {"viewshed_id": viewshed_id})


def _as_text(unix_s: NDArray) -> NDArray:
    return np.datetime_as_string(np.rint(unix_s * 1e6).astype("datetime64[us]"), timezone="UTC")
