"""One camera fitted to pairs of pixels and places, and how well it explains them.

People's errors are of unknown size, in the photo and on the map, so a fit is judged by its
evidence: the likelihood of the clicks, averaged over those sizes and over the camera's unknowns.
That lets a richer lens, or a set with a point left out, compete on fair terms.
"""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag
from scipy.optimize import approx_fprime, least_squares
from scipy.spatial.transform import Rotation
from scipy.special import logsumexp, softmax

from nyc3dgeo.geometry.camera import NO_DISTORTION, Camera, Lens
from nyc3dgeo.rows import Rows

# A camera's unknowns: its position, a small turn about the world's axes, and its lens.
POSITION, TURN, LOG_FOCAL = slice(0, 3), slice(3, 6), 6
K1, K2, LOG_ASPECT, CENTRE_X, CENTRE_Y = range(7, 12)
_LENS_SIGMAS = {K1: 0.2, K2: 0.1, LOG_ASPECT: 0.1, CENTRE_X: 0.1, CENTRE_Y: 0.1}
_LOG_FOCAL_SIGMA = 1.0  # around the length of the photo's longer side

_CLICK_SIGMAS_PX = {1.0: 0.55, 2.0: 0.3, 4.0: 0.15}  # each with its prior probability
_MAP_SIGMAS_M = {0.0: 0.4, 0.04: 0.15, 0.1: 0.2, 0.25: 0.15, 0.6: 0.1}
_HEIGHT_IN_MAP_SIGMAS = 0.25
_CLICKED_AT_PX = 2000  # a larger photo is clicked zoomed out
_FOCALS_IN_SIDES = np.geomspace(0.25, 8, 16)
_NEAREST_M = 0.05


@dataclass(frozen=True, eq=False)
class Pairs(Rows):
    pixels: NDArray
    places: NDArray  # (N, 3) near the origin


@dataclass(frozen=True, eq=False)
class Resection:
    camera: Camera
    covariance: NDArray  # of the unknowns; 0 for those that are held
    log_evidence: float
    misfit: float  # the mean squared residual, in the sigmas that suit it best
    whitening: NDArray  # that of the likeliest sigmas


def first_guesses(pairs: Pairs, size_px: tuple[int, int], focal_px: float | None) -> list[Camera]:
    """For each focal length the best pose, and of those the few that are worth refining."""
    found = []
    for focal in [focal_px] if focal_px else _FOCALS_IN_SIDES * max(size_px):
        lens = Lens.centred(*size_px, float(focal))
        rays = lens.to_normalised(pairs.pixels)
        try:
            solved, turn, shift = cv2.solvePnP(
                pairs.places, rays, np.eye(3), None, flags=cv2.SOLVEPNP_SQPNP
            )
        except cv2.error:  # the rays are too close together for this focal length
            continue
        if solved:
            rotation = cv2.Rodrigues(turn)[0]
            camera = Camera(lens, -rotation.T @ shift.ravel(), rotation)
            found.append((np.sum((_pixels(camera, pairs.places) - pairs.pixels) ** 2), camera))
    costs = np.array([np.inf, *(cost for cost, _ in found), np.inf])
    dips = np.flatnonzero((costs[1:-1] <= costs[:-2]) & (costs[1:-1] <= costs[2:]))
    return [found[index][1] for index in sorted(dips, key=lambda index: found[index][0])[:2]]


def resect(
    pairs: Pairs, start: Camera, lens_terms: tuple[int, ...], whitening: NDArray | None = None
) -> Resection:
    """Refine `start`'s pose and those terms of its lens."""
    free = [*range(6), *lens_terms]
    sigmas = np.array([(_LENS_SIGMAS | {LOG_FOCAL: _LOG_FOCAL_SIGMA})[t] for t in lens_terms])
    prior = np.eye(len(free))[6:] / sigmas[:, None]
    unknowns = _unknowns(start)
    weights = _whitening(start, pairs, 1.0, 0.04) if whitening is None else whitening

    def camera_at(values: NDArray) -> Camera:
        unknowns[free] = values
        return _camera(unknowns, start)

    def residuals_px(values: NDArray) -> NDArray:
        return (_pixels(camera_at(values), pairs.places) - pairs.pixels).ravel()

    def weighted(values: NDArray) -> NDArray:
        return np.concatenate([weights @ residuals_px(values), prior @ values])

    best = least_squares(weighted, unknowns[free], method="lm", x_scale="jac", max_nfev=300).x
    slopes, off_px = approx_fprime(best, residuals_px, 1e-6), residuals_px(best)
    camera = camera_at(best)

    logs, covariances, misfits, whitenings = [], [], [], []
    for click_px, map_m in product(_CLICK_SIGMAS_PX, _MAP_SIGMAS_M):
        white = _whitening(camera, pairs, click_px, map_m)
        design, target = np.vstack([white @ slopes, prior]), np.r_[white @ off_px, prior @ best]
        inverse = np.linalg.pinv(design, rcond=1e-12)
        cost = np.sum((target - design @ (inverse @ target)) ** 2)
        volume = np.linalg.slogdet(white)[1] - np.log(np.linalg.svdvals(design) + 1e-12).sum()
        logs.append(volume - cost / 2 + np.log(_CLICK_SIGMAS_PX[click_px] * _MAP_SIGMAS_M[map_m]))
        covariances.append(inverse @ inverse.T)
        misfits.append(cost / max(len(off_px) - len(free), 1))
        whitenings.append(white)
    covariance = np.zeros((len(unknowns), len(unknowns)))
    covariance[np.ix_(free, free)] = np.average(covariances, axis=0, weights=softmax(logs))
    log_evidence = logsumexp(logs) - np.log(sigmas).sum() - len(pairs) * np.log(2 * np.pi)
    likeliest = int(np.argmax(logs))
    return Resection(camera, covariance, log_evidence, misfits[likeliest], whitenings[likeliest])


def _unknowns(camera: Camera) -> NDArray:
    lens = camera.lens
    side_px = max(lens.width_px, lens.height_px)
    centre = np.array([lens.cx_px - lens.width_px / 2, lens.cy_px - lens.height_px / 2]) / side_px
    focal, aspect = np.log([lens.focal_x_px / side_px, lens.focal_y_px / lens.focal_x_px])
    return np.array([*camera.position, 0, 0, 0, focal, *lens.distortion[:2], aspect, *centre])


def _camera(unknowns: NDArray, start: Camera) -> Camera:
    width_px, height_px = start.lens.width_px, start.lens.height_px
    side_px = max(width_px, height_px)
    focal_px = side_px * np.exp(np.cumsum(unknowns[[LOG_FOCAL, LOG_ASPECT]]).clip(-5, 5))
    cx_px, cy_px = side_px * unknowns[[CENTRE_X, CENTRE_Y]] + (width_px / 2, height_px / 2)
    distortion = (*unknowns[[K1, K2]].tolist(), *NO_DISTORTION[2:])
    lens = Lens(width_px, height_px, focal_px[0], focal_px[1], cx_px, cy_px, distortion)
    turn = Rotation.from_rotvec(unknowns[TURN]).as_matrix()
    return Camera(lens, unknowns[POSITION].copy(), start.cam_from_world @ turn)


def _pixels(camera: Camera, places: NDArray) -> NDArray:
    """A place behind the camera lands far off, where `project` would give the solver NaN."""
    seen = camera.to_camera(places)
    return camera.lens.to_pixels(seen[..., :2] / np.maximum(seen[..., 2:], _NEAREST_M))


def _whitening(camera: Camera, pairs: Pairs, click_px: float, map_m: float) -> NDArray:
    """Turns pixel residuals into sigmas. An error on the map is many pixels near the camera."""
    steps_m = np.diag([1, 1, _HEIGHT_IN_MAP_SIGMAS]) * 1e-3
    moved = _pixels(camera, pairs.places[:, None] + steps_m)
    spread_px = (moved - _pixels(camera, pairs.places)[:, None]).clip(-10, 10) * map_m / 1e-3
    zoom = max(camera.lens.width_px, camera.lens.height_px, _CLICKED_AT_PX) / _CLICKED_AT_PX
    covariance = spread_px.mT @ spread_px + np.eye(2) * (click_px * zoom) ** 2
    return block_diag(*np.linalg.inv(np.linalg.cholesky(covariance)))
