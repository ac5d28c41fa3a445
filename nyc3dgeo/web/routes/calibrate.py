"""A camera from clicked pairs: tried, and then saved."""

from typing import Annotated, Any

import numpy as np
import psycopg
from fastapi import APIRouter
from pydantic import Field

from nyc3dgeo.errors import ConflictError, InputError
from nyc3dgeo.load.points import Points
from nyc3dgeo.pipeline.calibrate import Solved, cautions, solve_points
from nyc3dgeo.pipeline.labelling.sheet import Strict
from nyc3dgeo.pipeline.labelling.standpoint import Standpoint, read_standpoint
from nyc3dgeo.pipeline.recalibration import count_frames, replace_camera, saved_points
from nyc3dgeo.web.context import Conn, Id, Job, View, Writer, camera_json, lines_json, plain

router = APIRouter()


class Pair(Strict):
    pixel: tuple[float, float]
    xy: tuple[float, float]
    lonlat: tuple[Annotated[float, Field(ge=-180, le=180)], Annotated[float, Field(ge=-90, le=90)]]
    above_m: Annotated[float, Field(ge=0, le=1000)] = 0


class Clicks(Strict):
    pairs: Annotated[list[Pair], Field(max_length=200)]
    keeps_focal: bool = False
    camera_id: int  # which they are to replace


@router.get("/photos/{photo_id}/calibration")
def calibration(conn: Conn, view: View) -> dict[str, Any]:
    camera_id = int(view.photo["camera_id"])
    return {"pairs": saved_points(conn, camera_id), "n_frames": count_frames(conn, camera_id)}


@router.post("/photos/{photo_id}/calibration")
def trial(conn: Conn, view: View, clicks: Clicks) -> dict[str, Any]:
    solved = _solved(conn, view, clicks)
    solution = solved.solution
    return {
        "camera": camera_json(solution.camera),
        "lines": lines_json(solved.lines),
        "places": plain(solved.places),
        "used": solution.used.tolist(),
        "residual_px": plain(solution.residual_px, 1),
        "residual_m": plain(solution.residual_m, 2),
        "figures": dict(
            zip(solved.columns, plain(np.array([*solved.columns.values()])), strict=True)
        ),
        "cautions": cautions(solved, "keep the focal length, if it is known"),
    }


@router.put("/photos/{photo_id}/calibration")
def save(conn: Writer, job: Job, photo_id: Id, clicks: Clicks) -> dict[str, int]:
    view = read_standpoint(conn, photo_id)
    if view.photo["camera_id"] != clicks.camera_id:
        raise ConflictError("Someone else has changed this camera. Reload the page to see theirs.")
    pairs = [pair.model_dump() for pair in clicks.pairs]
    n_reopened = replace_camera(conn, clicks.camera_id, _solved(conn, view, clicks), pairs)
    job.request()
    return {"n_reopened": n_reopened}


def _solved(conn: psycopg.Connection, view: Standpoint, clicks: Clicks) -> Solved:
    count, lens = len(clicks.pairs), view.camera.lens
    if lens.is_fisheye:
        raise InputError("a fisheye cannot be solved from points. Correct it in its cameras file.")
    points = Points(
        np.arange(1, count + 1).astype(str),
        np.array([pair.pixel for pair in clicks.pairs]),
        np.array([pair.lonlat for pair in clicks.pairs]),
        np.full(count, np.nan),
        np.array([pair.above_m for pair in clicks.pairs], dtype=float),
    )
    focal_px = lens.focal_x_px if clicks.keeps_focal else None
    return solve_points(conn, points, (lens.width_px, lens.height_px), focal_px)
