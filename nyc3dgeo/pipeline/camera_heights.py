"""Reconciles the heights of cameras with the ground.

The elevation that a source gave is never changed, and an assumed height is kept in reserve while
the elevation agrees with the raster. So the outcome does not depend on what was loaded first.
"""

from collections import Counter

import numpy as np
import psycopg
from numpy.typing import NDArray

from nyc3dgeo.db.bulk import read_columns
from nyc3dgeo.errors import InputError
from nyc3dgeo.load.cameras import heights
from nyc3dgeo.load.cameras.heights import EYE_HEIGHT_M, IN_RESERVE, LOWEST_M, OTHER_DATUM, TAKE_OFF
from nyc3dgeo.progress import say, warn
from nyc3dgeo.wording import counted

_ROUGH_ELEVATION_M = 1.0
_MOUNT_TOLERANCE_M = 0.7
_TAKE_OFF_REACH_M = 500
_TAKE_OFF_TOLERANCE_M = 3.0
_REMEDY = (
    "Give their height with --height-above-ground-m, or the step between the datums with "
    "--elevation-offset-m (both also go under [photos] in a scene file)."
)


def settle_camera_heights(conn: psycopg.Connection) -> None:
    has_raster = bool(conn.execute("SELECT FROM elevation_tile LIMIT 1").rowcount)
    sources = conn.execute("SELECT id, path FROM source WHERE kind = 'photos' ORDER BY id")
    for source_id, path in sources.fetchall():
        cameras = read_columns(
            conn,
            """SELECT id, height_above_ground_m AS height_m, height_note AS note, elevation_m,
                      height_accuracy_m, sind(pitch_deg) AS rise, ST_X(geom) AS x, ST_Y(geom) AS y,
                      CASE WHEN %s AND height_note IS DISTINCT FROM %s
                           THEN elevation_m - ground_near(geom) END AS above_m,
                      ground_near(ST_Transform(
                          ST_Point(origin_lonlat[1], origin_lonlat[2], 4326), ST_SRID(geom)
                      )) AS floor_m
               FROM camera
               WHERE id IN (SELECT camera_id FROM photo WHERE source_id = %s AND active)
                 AND (height_above_ground_m IS NULL OR height_note IS NOT NULL)""",
            [has_raster, heights.EYE_LEVEL, source_id],
        )
        if len(cameras["id"]):
            height_m, notes = _settled(conn, source_id, path, cameras)
            _store(conn, cameras, height_m, notes)
            _report(path, cameras["above_m"], height_m, notes)


def _settled(
    conn: psycopg.Connection, source_id: int, path: str, cameras: dict[str, NDArray]
) -> tuple[NDArray, NDArray]:
    """Each camera's assumed height, and its note."""
    notes = np.array([(note or "").removeprefix(IN_RESERVE) for note in cameras["note"]], object)
    settled_before = (notes == OTHER_DATUM) | (notes == heights.ROUGH)
    height_m = np.where(settled_before, np.nan, cameras["height_m"])
    notes[settled_before] = ""
    agrees = np.zeros(len(notes), dtype=bool)
    on_raster = ~np.isnan(cameras["above_m"])
    for note in set(notes[on_raster]):
        rows = np.flatnonzero(on_raster & (notes == note))
        group = {name: column[rows] for name, column in cameras.items()}
        above_m = group["above_m"]
        if not note:
            height_m[rows] = _at_street_level(path, group)
            notes[rows[~np.isnan(height_m[rows])]] = OTHER_DATUM
        elif note == TAKE_OFF:
            agrees[rows] = _flew_over_the_raster(conn, source_id, path, group)
        elif note == heights.KITTI_MOUNT:
            agrees[rows] = abs(np.median(above_m - height_m[rows])) < _MOUNT_TOLERANCE_M
        else:
            over_floor_m = np.where(
                np.isnan(group["floor_m"]), height_m[rows], above_m + group["floor_m"]
            )
            height_m[rows] = np.maximum(over_floor_m, LOWEST_M)
            agrees[rows] = _z_is_elevation(group, np.median(over_floor_m))
    rough = (notes == "") & (cameras["height_accuracy_m"] > _ROUGH_ELEVATION_M)
    if rough.any() and not heights.looks_down(cameras["rise"][rough]):
        rough &= ~(cameras["above_m"] > LOWEST_M)
        height_m[rough], notes[rough] = EYE_HEIGHT_M, heights.ROUGH
    in_reserve = (agrees | np.isnan(height_m)) & (notes != "")
    notes[in_reserve] = IN_RESERVE + notes[in_reserve]
    return height_m, notes


def _z_is_elevation(cameras: dict[str, NDArray], over_floor_m: float | np.floating) -> bool:
    """Whether a local model's cameras stand more as cameras do if its z is an elevation."""
    above_m = np.median(cameras["above_m"])
    if not LOWEST_M < above_m < heights.HIGHEST_POLE_M:
        return False
    if heights.looks_down(cameras["rise"]):
        return bool(over_floor_m > heights.HIGHEST_POLE_M)
    return bool(abs(above_m - EYE_HEIGHT_M) < abs(over_floor_m - EYE_HEIGHT_M))


def _at_street_level(path: str, cameras: dict[str, NDArray]) -> NDArray:
    """Heights for cameras that have only an elevation; NaN where that can be believed."""
    above_m, is_rough = cameras["above_m"], cameras["height_accuracy_m"] > _ROUGH_ELEVATION_M
    # A few cameras may be in an underpass; most of a source's are not.
    middle_m, lowest_m = np.median(above_m), np.quantile(above_m, 0.25, method="lower")
    is_buried, is_aloft = middle_m < LOWEST_M, lowest_m > heights.HIGHEST_POLE_M
    if heights.looks_down(cameras["rise"]):
        if is_buried:
            raise _buried(path, middle_m)
        return np.full(len(above_m), np.nan)
    # One that stays in its place may be on a roof.
    if is_aloft and np.ptp(cameras["x"]) + np.ptp(cameras["y"]) < 1 and not is_rough.all():
        warn(
            f"The camera of {path} is {middle_m:.1f} m above the ground, and looks level. If it "
            f"is not that high, its elevation is in another datum than the raster. {_REMEDY}"
        )
        is_aloft = False
    if not (is_buried or is_aloft):
        return np.full(len(above_m), np.nan)
    # Good elevations keep their differences, which tell a pole from a passer-by.
    street_m = np.median(above_m[above_m < lowest_m + 1])
    return np.where(is_rough, EYE_HEIGHT_M, np.maximum(above_m - street_m + EYE_HEIGHT_M, 1.0))


def _flew_over_the_raster(
    conn: psycopg.Connection, source_id: int, path: str, cameras: dict[str, NDArray]
) -> NDArray:
    """Whether each elevation is in the raster's datum: the drone took off from some ground near."""
    ((low_m, high_m),) = conn.execute(
        """SELECT min((stats).min), max((stats).max)
           FROM source s JOIN elevation_tile t ON ST_DWithin(t.geom, s.area, %s),
                ST_SummaryStats(t.rast) stats
           WHERE s.id = %s""",
        [_TAKE_OFF_REACH_M, source_id],
    )
    take_off_m, above_m = cameras["elevation_m"] - cameras["height_m"], cameras["above_m"]
    unknown = np.isnan(take_off_m)
    if unknown.any() and np.median(above_m[unknown]) < LOWEST_M:
        raise _buried(path, np.median(above_m[unknown]))
    astray_m = np.maximum(low_m - take_off_m, take_off_m - high_m)
    return unknown | ((astray_m < _TAKE_OFF_TOLERANCE_M) & (above_m > LOWEST_M))


def _buried(path: str, above_m: float | np.floating) -> InputError:
    return InputError(
        f"The cameras of {path} are {_against_ground(above_m)} of the elevation raster, yet were "
        "taken from above, so no height can be assumed. Their elevations are probably in another "
        f"datum (GPS heights are ellipsoidal), or the raster's are in feet. {_REMEDY}"
    )


def _against_ground(above_m: float | np.floating) -> str:
    return f"{abs(above_m):.1f} m {'under' if above_m < 0 else 'above'} the ground"


def _store(
    conn: psycopg.Connection, cameras: dict[str, NDArray], height_m: NDArray, notes: NDArray
) -> None:
    same_height = np.isclose(height_m, cameras["height_m"], equal_nan=True)
    changed = ~same_height | (notes != [note or "" for note in cameras["note"]])
    conn.execute(
        """WITH moved AS (
               UPDATE camera c
               SET height_above_ground_m = nullif(new.height_m, 'NaN'),
                   height_note = nullif(new.note, '')
               FROM unnest(%s::bigint[], %s::float8[], %s::text[]) AS new (id, height_m, note)
               WHERE c.id = new.id RETURNING c.id
           )
           UPDATE photo SET place_fingerprint = NULL
           WHERE place_fingerprint IS NOT NULL AND camera_id IN (SELECT id FROM moved)""",
        [column[changed].tolist() for column in (cameras["id"], height_m, notes)],
    )


def _report(path: str, above_m: NDArray, height_m: NDArray, notes: NDArray) -> None:
    for note, count in Counter(notes).items():
        rows = notes == note
        if not note or note.startswith(IN_RESERVE):
            continue
        stood = (
            f"Stood {counted(count, 'camera')} of {path} {note}: "
            f"{np.median(height_m[rows]).round(2):g} m."
        )
        if note == heights.MODEL_FLOOR:
            say(f"{stood} If z = 0 is elsewhere, give its elevation as --origin's fourth number.")
        elif note == heights.ROUGH or np.isnan(above_m[rows]).all():
            raster = "load an elevation raster or " if note == TAKE_OFF else ""
            say(f"{stood} To do better, {raster}give --height-above-ground-m.")
        else:
            warn(
                f"{stood} Their elevations would put them "
                f"{_against_ground(np.nanmedian(above_m[rows]))}, so they are probably in another "
                f"datum (GPS heights are ellipsoidal), or the raster's are in feet. {_REMEDY}"
            )
