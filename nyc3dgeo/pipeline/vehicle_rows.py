"""Writes the vehicles, their tracks and their links."""

from typing import Any

import numpy as np
import psycopg
import shapely
from numpy.typing import NDArray

from nyc3dgeo.db.bulk import copy_columns, new_ids
from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.geometry.crs import MapCRS
from nyc3dgeo.geometry.vehicle import footprint_corners
from nyc3dgeo.match.joining import summary
from nyc3dgeo.match.joining.fusion import Fused, Poses
from nyc3dgeo.match.joining.groups import Groups
from nyc3dgeo.match.joining.links import Links
from nyc3dgeo.match.joining.observed import Observed
from nyc3dgeo.pipeline.observations import StoredSightings

# Vehicles that came from a source of tracks are not ours to replace.
_OF_PHOTOS = "SELECT vehicle_id FROM sighting WHERE photo_id IS NOT NULL"


def write_vehicles(
    conn: psycopg.Connection,
    stored: StoredSightings,
    seen: Observed,
    groups: Groups,
    links: Links,
    fused: Fused,
) -> None:
    """In place of the former ones. Call it inside a transaction."""
    crs = map_crs(conn)
    ids = _vehicle_ids(conn, groups, stored.last_vehicle_id)
    own = ids[groups.of_row]
    for table in ("track_point", "link"):
        conn.execute(f"DELETE FROM {table} WHERE vehicle_id IN ({_OF_PHOTOS})")
    keep_only(conn, ids.tolist())
    _upsert(conn, {"id": ids, **_vehicle_columns(stored, seen, groups, fused, crs)}, crs.srid)
    _assign(conn, stored, own)
    points = {"vehicle_id": own, "sighting_id": stored.id, "seen_at": stored.seen_at}
    copy_columns(conn, "track_point", points | point_columns(fused.poses, crs), crs.srid)
    one, other = links.rows.T
    joins = {
        "vehicle_id": own[one],
        "sighting_id": stored.id[one],
        "other_sighting_id": stored.id[other],
        "probability": links.probability,
        "decided_by": links.decided_by,
    }
    copy_columns(conn, "link", joins)


def keep_only(conn: psycopg.Connection, vehicle_ids: list[int]) -> None:
    conn.execute(
        f"DELETE FROM vehicle WHERE id IN ({_OF_PHOTOS} EXCEPT SELECT unnest(%s::bigint[]))",
        [vehicle_ids],
    )


def _vehicle_ids(conn: psycopg.Connection, groups: Groups, last_ids: NDArray) -> NDArray:
    ids = summary.inherited_ids(groups, last_ids)
    new = np.flatnonzero(ids == 0)
    ids[new[np.argsort(groups.first[new])]] = new_ids(conn, "vehicle", len(new))
    return ids


def _upsert(conn: psycopg.Connection, columns: dict[str, Any], srid: int) -> None:
    """Deleting a vehicle that stays would rewrite each of its sightings twice."""
    conn.execute("CREATE TEMPORARY TABLE matched (LIKE vehicle)")
    copy_columns(conn, "matched", columns, srid)
    changes = ", ".join(f"{name} = excluded.{name}" for name in columns if name != "id")
    conn.execute(f"INSERT INTO vehicle TABLE matched ON CONFLICT (id) DO UPDATE SET {changes}")
    conn.execute("DROP TABLE matched")
    conn.execute("ANALYZE vehicle")  # or each foreign key's check may scan the table


def _assign(conn: psycopg.Connection, stored: StoredSightings, vehicle_ids: NDArray) -> None:
    conn.execute(
        """CREATE TEMPORARY TABLE assigned AS
           SELECT * FROM unnest(%b::bigint[], %b::bigint[], %b::bigint[])
               AS own (sighting_id, detection_id, vehicle_id)""",
        [stored.id.tolist(), stored.detection_id.tolist(), vehicle_ids.tolist()],
    )
    conn.execute(
        """ANALYZE assigned;
           UPDATE sighting s SET vehicle_id = NULL
           WHERE photo_id IS NOT NULL AND vehicle_id IS NOT NULL
             AND NOT EXISTS (SELECT FROM assigned WHERE sighting_id = s.id);
           UPDATE sighting s SET vehicle_id = a.vehicle_id FROM assigned a
           WHERE s.id = a.sighting_id AND s.vehicle_id IS DISTINCT FROM a.vehicle_id;
           UPDATE detection d SET last_vehicle_id = a.vehicle_id FROM assigned a
           WHERE d.id = a.detection_id AND d.last_vehicle_id IS DISTINCT FROM a.vehicle_id;
           DROP TABLE assigned"""
    )


def _vehicle_columns(
    stored: StoredSightings, seen: Observed, groups: Groups, fused: Fused, crs: MapCRS
) -> dict[str, Any]:
    paint = summary.paints(seen, groups)
    return fused_columns(fused, crs) | {
        "type": stored.type[summary.commonest(groups, stored.type, seen.clarity)],
        "colour": summary.colour_names(paint),
        "paint": summary.hex_codes(paint),
        "score": stored.score[groups.best(stored.score)],
        "elevation_m": stored.elevation_m[fused.surest],
        "n_sightings": groups.sizes,
        "first_seen": stored.seen_at[groups.first],
        "last_seen": stored.seen_at[groups.best(np.nan_to_num(seen.time_s, nan=-np.inf))],
    }


def fused_columns(fused: Fused, crs: MapCRS) -> dict[str, Any]:
    pose = fused.poses.take(fused.surest)
    return _pose_columns(pose, crs) | {
        "state": fused.state,
        "footprint": shapely.polygons(footprint_corners(pose.xy, pose.yaw, fused.size_m)),
        "path": fused.path,
        **dict(zip(("length_m", "width_m", "height_m"), fused.size_m.T, strict=True)),
        "speed_m_per_s": fused.speed_m_per_s,
    }


def point_columns(poses: Poses, crs: MapCRS) -> dict[str, Any]:
    return _pose_columns(poses, crs) | {
        "speed_m_per_s": poses.speed_m_per_s,
        "speed_error_m_per_s": poses.speed_error_m_per_s,
    }


def _pose_columns(poses: Poses, crs: MapCRS) -> dict[str, Any]:
    return {
        "geom": shapely.points(poses.xy),
        "heading_deg": crs.heading_deg(poses.xy, poses.yaw),
        "heading_error_deg": np.degrees(poses.yaw_error),
        "error_m": poses.error_m,
    }
