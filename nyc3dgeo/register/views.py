"""How a camera has turned between two of its pictures, whatever the traffic, light and caption."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.detect.pixels import resize
from nyc3dgeo.geometry.camera import Camera, Lens

# Every length in pixels here is at this size, or the picture's own if it is smaller.
LONGEST_SIDE_PX = 640
# Less than this is a pole in the wind, or a shadow's edge.
_STILL_PX = 2.0

_REACH_PX, _N_LONG, _N_SHORT = 12, 9, 6
_CAPTION_SHARE = 0.08  # of the height, at the top and at the bottom
_LEAST_SIDE_PX = 100
_LEAST_CORRELATION, _LEAST_CONTRAST = 0.45, 0.3
_FEWEST_AGREEING, _FEWEST_FEATURES = 10, 15
# A caption agrees with itself, so some of what agrees must be spread over the middle rows.
_INNER_SHARE, _LEAST_SPREAD = 0.6, 0.1
# Between day and night few cells match, but together they stand this far above chance.
_FAINT_SIGMAS, _CAPTION_CELLS = 5.0, 0.15
_PLAIN_CORRELATION = 0.8  # a shift of one pixel leaves about this much
_TRIALS = 150


@dataclass(frozen=True, eq=False)
class View:
    grey: NDArray
    camera: Camera  # of `grey`, at the origin of its own axes

    @classmethod
    def of(cls, image: NDArray, lens: Lens) -> View:
        scale = min(LONGEST_SIDE_PX / max(lens.width_px, lens.height_px), 1)
        size_px = round(lens.width_px * scale), round(lens.height_px * scale)
        grey = resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), *size_px)
        return cls(grey, Camera(lens.resized(*size_px), np.zeros(3), np.eye(3)))

    @cached_property
    def detail(self) -> NDArray:
        """Edges at one contrast, in sun, in shade and at night."""
        grey = self.grey.astype(np.float32)
        edges = cv2.GaussianBlur(grey, (0, 0), 0.8) - cv2.GaussianBlur(grey, (0, 0), 2.5)
        return edges / np.sqrt(cv2.blur(edges * edges, (15, 15)) + 1)

    @cached_property
    def is_telling(self) -> bool:
        return min(self.grey.shape) >= _LEAST_SIDE_PX and self.detail.std() > _LEAST_CONTRAST

    @cached_property
    def features(self) -> tuple[NDArray, NDArray | None]:
        points, descriptors = cv2.SIFT.create(1500, contrastThreshold=0.02).detectAndCompute(
            cv2.createCLAHE(2.0).apply(self.grey), None
        )
        return np.reshape([point.pt for point in points], (-1, 2)) + 0.5, descriptors


@dataclass(frozen=True, eq=False)
class Change:
    turn: NDArray | None  # now_from_before, or None if no turn explains it
    is_same_street: bool = True

    @property
    def is_still(self) -> bool:
        return self.turn is not None and bool((self.turn == np.eye(3)).all())


def change_between(before: View, now: View) -> Change:
    if _is_plainly_still(before, now):
        return Change(np.eye(3))
    centres, surfaces = _correlations(before, now)
    shifts, peaks = _peaks(surfaces)
    is_found = (peaks > _LEAST_CORRELATION) & (np.abs(shifts).max(axis=1) < _REACH_PX - 0.5)
    turn = _turn(before, centres[is_found], (centres + shifts)[is_found], _FEWEST_AGREEING)
    if turn is None and is_found.sum() < 2 * _FEWEST_AGREEING:
        # The cells that agree best at each shift are left out, in case they are a caption.
        together = np.sort(surfaces, axis=0)[: -round(_CAPTION_CELLS * len(surfaces))].mean(axis=0)
        if together.max() > together.mean() + _FAINT_SIGMAS * together.std() > 0:
            turn = _turn(before, centres, centres + _peaks(together[None])[0], _FEWEST_AGREEING)
    if turn is not None:
        return Change(turn)
    here, there = _matched_features(before, now)
    # What has not moved is a caption, or the cells would have agreed on it.
    has_moved = np.linalg.norm(there - here, axis=1) > _STILL_PX
    turn = _turn(before, here[has_moved], there[has_moved], _FEWEST_FEATURES)
    return Change(turn, turn is not None or has_moved.sum() >= 3 * _FEWEST_FEATURES)


def _is_plainly_still(before: View, now: View) -> bool:
    """Most frames of a video are, and this tells it without a search."""
    products = (before.detail * now.detail, before.detail**2, now.detail**2)
    both, own, other = (
        cv2.resize(each, (_N_LONG, _N_SHORT), interpolation=cv2.INTER_AREA) for each in products
    )
    return bool(np.mean(both > _PLAIN_CORRELATION * np.sqrt(own * other)) > 0.6)


def _correlations(before: View, now: View) -> tuple[NDArray, NDArray]:
    """The centres of a grid of cells, and how well each fits at every shift within reach."""
    height_px, width_px = before.grey.shape
    side, reach = max(height_px, width_px) // 11, _REACH_PX
    margin = max(round(_CAPTION_SHARE * height_px), reach)
    n_across, n_down = (_N_LONG, _N_SHORT) if width_px > height_px else (_N_SHORT, _N_LONG)
    corners = [
        (x, y)
        for y in np.linspace(margin, height_px - margin - side, n_down).astype(int)
        for x in np.linspace(reach, width_px - reach - side, n_across).astype(int)
    ]
    surfaces = [
        cv2.matchTemplate(
            now.detail[y - reach : y + side + reach, x - reach : x + side + reach],
            cell,
            cv2.TM_CCOEFF_NORMED,
        )
        * (cell.std() > _LEAST_CONTRAST / 3)
        for x, y in corners
        for cell in [before.detail[y : y + side, x : x + side]]
    ]
    return np.array(corners) + side / 2, np.array(surfaces)


def _peaks(surfaces: NDArray) -> tuple[NDArray, NDArray]:
    """Each one's best shift, to a fraction of a pixel, and its height."""
    each = np.arange(len(surfaces))
    y, x = np.divmod(surfaces.reshape(len(surfaces), -1).argmax(axis=1), surfaces.shape[2])
    padded, peak = np.pad(surfaces, ((0, 0), (1, 1), (1, 1)), "edge"), surfaces[each, y, x]
    low = np.column_stack([padded[each, y + 1, x], padded[each, y, x + 1]])
    high = np.column_stack([padded[each, y + 1, x + 2], padded[each, y + 2, x + 1]])
    fraction = (high - low) / (2 * (2 * peak[:, None] - low - high) + 1e-9)
    return np.column_stack([x, y]) - _REACH_PX + fraction, peak


def _matched_features(before: View, now: View) -> tuple[NDArray, NDArray]:
    (here, own), (there, other) = before.features, now.features
    if own is None or other is None or len(other) < 2:
        return here[:0], there[:0]
    pairs = cv2.BFMatcher().knnMatch(own, other, k=2)
    clear = [best for best, second in pairs if best.distance < 0.7 * second.distance]
    return here[[each.queryIdx for each in clear]], there[[each.trainIdx for each in clear]]


def _turn(view: View, here: NDArray, there: NDArray, fewest: int) -> NDArray | None:
    """The rotation that takes most of these pixels to their partners; exactly none if it is slight.

    Vehicles and captions are outvoted.
    """
    if len(here) < fewest:
        return None
    rays, later = view.camera.rays(here), view.camera.rays(there)
    tolerance = _STILL_PX / view.camera.lens.focal_x_px
    drawn = np.random.default_rng(0).integers(len(here), size=(_TRIALS, 2))
    trials = np.concatenate([np.eye(3)[None], _aligning(rays[drawn], later[drawn])])
    agrees = np.linalg.norm(rays @ trials.swapaxes(1, 2) - later, axis=2) < tolerance
    best = agrees[agrees.sum(axis=1).argmax()]
    if best.sum() < max(fewest, len(here) / 2):
        return None
    shares = here[best] / view.grey.shape[::-1]
    inner = shares[np.abs(shares[:, 1] - 0.5) < _INNER_SHARE / 2]
    if len(inner) < fewest / 2 or np.ptp(inner, axis=0).min() < _LEAST_SPREAD:
        return None
    turn = _aligning(rays[best], later[best])
    moved = np.linalg.norm(rays[best] @ turn.T - rays[best], axis=1)
    return turn if np.percentile(moved, 80) > tolerance else np.eye(3)


def _aligning(rays: NDArray, later: NDArray) -> NDArray:
    """Kabsch's rotation for each (..., N, 3) set. SciPy's takes one set at a time."""
    left, _, right = np.linalg.svd(later.swapaxes(-1, -2) @ rays)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right
