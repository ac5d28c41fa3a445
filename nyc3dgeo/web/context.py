"""What the routes are given."""

from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
import psycopg
from fastapi import Depends, Path, Request
from numpy.typing import NDArray

from nyc3dgeo.db.connection import open_database
from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.overlay.ground import Ground
from nyc3dgeo.pipeline.labelling.standpoint import Standpoint, read_standpoint
from nyc3dgeo.web.jobs import Catchup


def _connection(request: Request) -> Iterator[psycopg.Connection]:
    with request.app.state.pool.connection() as conn:
        yield conn


def _writer(request: Request) -> Iterator[psycopg.Connection]:
    """It takes its turn with the commands that write."""
    with open_database(request.app.state.db, write=True) as conn:
        yield conn


def _catchup(request: Request) -> Catchup:
    catchup: Catchup = request.app.state.catchup
    return catchup


Id = Annotated[int, Path(ge=0, lt=2**31)]
Conn = Annotated[psycopg.Connection, Depends(_connection, scope="function")]
Writer = Annotated[psycopg.Connection, Depends(_writer, scope="function")]
Job = Annotated[Catchup, Depends(_catchup)]


def _standpoint(conn: Conn, photo_id: Id) -> Standpoint:
    return read_standpoint(conn, photo_id)


View = Annotated[Standpoint, Depends(_standpoint)]


def plain(values: NDArray, decimals: int = 3) -> list[Any]:
    """JSON has no NaN."""
    return list(np.where(np.isnan(values), None, values.round(decimals)).tolist())  # type: ignore[call-overload]


def lines_json(lines: dict[str, NDArray]) -> dict[str, list[Any]]:
    return {name: plain(vertices.ravel(), 2) for name, vertices in lines.items()}


def camera_json(camera: Camera) -> dict[str, Any]:
    lens = camera.lens
    return {
        "size": [lens.width_px, lens.height_px],
        "focal": [lens.focal_x_px, lens.focal_y_px],
        "centre": [lens.cx_px, lens.cy_px],
        "distortion": list(map(float, lens.distortion)),
        "is_fisheye": lens.is_fisheye,
        "fold_radius": lens.fold_radius,
        "position": camera.position.tolist(),
        "rotation": camera.cam_from_world.tolist(),
    }


def ground_json(camera: Camera, ground: Ground) -> dict[str, Any]:
    ranges_m, bearings, heights_m = ground.samples
    if not np.ptp(heights_m):
        ranges_m, bearings, heights_m = ranges_m[[0, -1]], bearings[[0, -1]], heights_m[:2, :2]
    return {
        "centre": camera.position[:2].tolist(),
        "ranges": plain(ranges_m),
        "bearings": bearings[[0, -1]].tolist(),
        "heights": plain(heights_m),
    }
