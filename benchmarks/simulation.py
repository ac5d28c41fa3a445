"""Sightings made from known vehicles, with errors of about the sizes that real ones have."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nyc3dgeo.match.joining.groups import Groups
from nyc3dgeo.match.joining.observed import Observed
from nyc3dgeo.rows import Rows

SCALE_SIGMA, RANGE_SIGMA, ACROSS_SIGMA_M = 0.04, 0.025, 0.1
HEADING_SIGMA, FLIPS = np.radians(4.0), 0.03
_EYE_M, _FOCAL_PX, _EMBEDDING_SIZE = 6.0, 1000.0, 32


@dataclass(frozen=True, eq=False)
class Passages(Rows):
    """A row for each time that a camera sees a vehicle."""

    vehicle: NDArray
    look: NDArray  # vehicles that share one cannot be told apart
    time_s: NDArray
    xy: NDArray
    yaw: NDArray
    eye: NDArray  # (N, 2)


def passages(
    vehicle: int,
    time_s: ArrayLike,
    xy: ArrayLike,
    eye: ArrayLike = (0.0, -20.0),
    yaw: ArrayLike = 0.0,
    look: int | None = None,
) -> Passages:
    count = len(np.asarray(time_s))
    return Passages(
        np.full(count, vehicle),
        np.full(count, vehicle if look is None else look),
        np.asarray(time_s, dtype=float),
        np.broadcast_to(xy, (count, 2)).astype(float),
        np.broadcast_to(yaw, count).astype(float),
        np.broadcast_to(eye, (count, 2)).astype(float),
    )


def sighted(parts: Sequence[Passages], seed: int = 0) -> tuple[Passages, Observed]:
    """The truth and the sightings, row for row. One time at one eye is one photo."""
    rng, true = np.random.default_rng(seed), Passages.joined(parts)
    true = true.take(np.lexsort((*true.eye.T, true.time_s)))
    camera = np.unique(true.eye, axis=0, return_inverse=True)[1]
    shots = np.column_stack([camera, true.time_s])
    photo = np.unique(shots, axis=0, return_inverse=True)[1]  # consecutive for each camera
    vehicles, looks, count = Groups(true.vehicle), Groups(true.look), len(true)

    offset = true.xy - true.eye
    range_m = np.linalg.norm(offset, axis=1)
    across = offset[:, ::-1] * (1, -1) / range_m[:, None]
    scale = 1 + rng.normal(0, SCALE_SIGMA, len(vehicles))[vehicles.of_row]
    placed = offset * (scale + rng.normal(0, RANGE_SIGMA, count))[:, None]
    placed += across * rng.normal(0, ACROSS_SIGMA_M, (count, 1))
    covariance = np.einsum("ni,nj->nij", placed, placed) * (SCALE_SIGMA**2 + RANGE_SIGMA**2)

    side = np.arctan2(offset[:, 1], offset[:, 0]) - true.yaw
    by_side = np.column_stack([np.cos(side), np.sin(side)]) @ rng.normal(size=(2, _EMBEDDING_SIZE))
    embedding = rng.normal(size=(len(looks), _EMBEDDING_SIZE))[looks.of_row] + 0.8 * by_side
    paint = rng.normal((50, 0, 0), (20, 8, 8), (len(looks), 3))[looks.of_row]
    return true, Observed(
        photo=photo,
        camera=camera,
        frame=photo,
        time_s=true.time_s,
        xy=true.eye + placed,
        eye=true.eye,
        offset=np.column_stack([placed, np.full(count, -_EYE_M)]),
        covariance=covariance + ACROSS_SIGMA_M**2 * np.eye(2),
        pose_variance=np.full(count, 0.01),
        yaw=true.yaw + rng.normal(0, HEADING_SIGMA, count) + np.pi * (rng.random(count) < FLIPS),
        size_m=np.outer(scale, (4.5, 1.8, 1.5)),
        height_px=_FOCAL_PX * 1.8 / range_m,
        visible_fraction=np.ones(count),
        embedding=embedding + rng.normal(0, 0.6, embedding.shape),
        paint=paint + rng.normal(0, (4, 2, 2), (count, 3)),
    )


def busy_street(n_sightings: int) -> list[Passages]:
    """A fixed camera at 2 frames a second: two lanes pass four cars that never leave."""
    rng, parts = np.random.default_rng(1), []
    times_s = np.arange(n_sightings // 8) / 2
    for lane, yaw in enumerate((0, np.pi)):
        for middle_s in np.arange(0, times_s[-1], 4.0) + rng.uniform(0, 1):
            own_s = times_s[max(round(2 * middle_s) - 8, 0) : round(2 * middle_s) + 8]
            x = rng.uniform(7, 9) * (own_s - middle_s) * np.cos(yaw)
            xy = np.column_stack([x, np.full(len(x), 3.5 * lane)])
            parts.append(passages(len(parts), own_s, xy, yaw=yaw))
    return parts + [passages(len(parts) + k, times_s, (6.5 * k - 10, -3.5)) for k in range(4)]
