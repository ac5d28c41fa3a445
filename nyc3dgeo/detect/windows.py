"""Where in a photo to look, and how closely: the camera says where vehicles can be."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nyc3dgeo.detect.settings import DetectorSettings
from nyc3dgeo.geometry.camera import Camera

# The detector is reliable on a vehicle this tall in its input, and a car is about this tall.
SURE_PX = 32
_CAR_M = 1.6
_FARTHEST_M, _TALLEST_M = 100.0, 4.0
# How far above the horizon distant vehicles show. Near ones that reach higher get a second look.
_ROOFS_ABOVE_HORIZON_DEG = 3.0
_DISTANT_ROOFS_DEG = 1.5

RANGES_M = np.array([25.0, 50.0, 100.0])

_GRID = 32
# Inputs come in few sizes, because each is compiled.
_STEP_PX, _LEAST_SIDE_PX = 64, 320
_LEAST_TILING_GAIN = 1.6
_MOST_ZOOM = 3.0
_MOST_TILES = 24
_OVERLAP_PX = 5 * SURE_PX
_OVERVIEW_SCALE = 0.5
# A brisk search takes about this many pixels, unless most cars would then be under this height.
_BRISK_PIXELS, _BRISK_CAR_PX = 230_000, 24


@dataclass(frozen=True)
class Window:
    box: tuple[int, int, int, int]  # in the photo
    input_px: tuple[int, int]  # the width and height that it is scaled to

    @property
    def scale(self) -> float:
        return self.input_px[1] / (self.box[3] - self.box[1])


@dataclass(frozen=True)
class Search:
    """`street` holds the foot of every vehicle, and `tiles` the small ones.

    The `overview` is of the whole photo, for a vehicle that reaches out of the street's window.
    """

    photo_px: tuple[int, int]
    street: Window
    tiles: tuple[Window, ...]
    overview: Window
    wanted_scale: float = 0.0  # more than the finest where that would take too many tiles

    @property
    def finest_scale(self) -> float:
        return max(window.scale for window in (self.street, *self.tiles))

    @property
    def sufficient_scale(self) -> float:
        return max(self.finest_scale, self.wanted_scale)

    @property
    def input_sizes(self) -> list[tuple[int, int]]:
        return [window.input_px for window in (self.street, *self.tiles[:1])]


@dataclass(frozen=True, eq=False)
class Outlook:
    camera: Camera
    height_m: float  # above the ground; NaN if unknown
    rise_deg: float  # how far above the horizon the ground may show
    tilt_accuracy_deg: float
    is_fixed_video: bool = False
    height_accuracy_m: float = 0.0
    # (bearings, RANGES_M) how far the ground ahead lies above the camera's; NaN if unknown.
    relief_m: NDArray = field(default_factory=lambda: np.full((1, len(RANGES_M)), np.nan))

    @property
    def street_box(self) -> NDArray:
        pixels, rises_deg = self.sight_lines
        top_deg = self._top_deg(_ROOFS_ABOVE_HORIZON_DEG) + 2 * self.tilt_accuracy_deg
        return _around(pixels, rises_deg <= top_deg)

    def _top_deg(self, roofs_deg: float) -> float:
        """Video is not searched so far off, so from above every roof lies under the horizon."""
        if self.is_fixed_video and self.height_m > _TALLEST_M:
            roofs_deg = np.degrees(
                np.arctan((_TALLEST_M - self.height_m) / max(_FARTHEST_M, 2 * self.height_m))
            )
        return self.rise_deg + roofs_deg

    @cached_property
    def car_px(self) -> NDArray:
        """How tall a car is on each of the sight lines; NaN where none can be."""
        rises_deg = self.sight_lines[1]
        # With no height, suppose the commonest: a camera at street level.
        height_m = max(np.nan_to_num(self.height_m), _CAR_M)
        dips_deg = -rises_deg - self.tilt_accuracy_deg
        nearness = np.sin(np.radians(dips_deg.clip(0, 90))) / height_m
        farthest_m = max(_FARTHEST_M, 2 * height_m)
        car_px = _CAR_M * self.camera.lens.focal_y_px * np.maximum(nearness, 1 / farthest_m)
        on_ground = rises_deg <= self.rise_deg + self.tilt_accuracy_deg + _DISTANT_ROOFS_DEG
        return np.where(on_ground, car_px, np.nan)

    @property
    def wanted_scale(self) -> float:
        """The scale at which the detector is sure of the smallest car."""
        if np.isnan(self.car_px).all():
            return 0.0
        # Zooming past the photo's pixels pays only where every vehicle is small, as from a drone.
        most_zoom = np.clip(SURE_PX / np.nanmax(self.car_px), 1, _MOST_ZOOM)
        return float(min(SURE_PX / np.nanmin(self.car_px), most_zoom))

    def is_served_by(self, box: ArrayLike, scale: float) -> bool:
        """Whether a search held the ground and its distant vehicles, and looked closely enough."""
        pixels, rises_deg = self.sight_lines
        ground, (low, high) = (
            pixels[rises_deg <= self._top_deg(_DISTANT_ROOFS_DEG)],
            np.reshape(box, (2, 2)),
        )
        is_held = np.all((ground >= low - 1) & (ground <= high + 1))  # windows are rounded
        is_close = self.is_fixed_video or self.wanted_scale < _LEAST_TILING_GAIN * scale
        return bool(is_held) and is_close

    @cached_property
    def sight_lines(self) -> tuple[NDArray, NDArray]:
        """A grid of pixels, and the angle of each above the horizon."""
        lens = self.camera.lens
        across, down = (np.linspace(0, side, _GRID + 1) for side in (lens.width_px, lens.height_px))
        pixels = np.stack(np.meshgrid(across, down), axis=-1)
        return pixels, np.degrees(np.arcsin(self.camera.rays(pixels)[..., 2]))


def whole_photo(settings: DetectorSettings, width_px: int, height_px: int) -> Search:
    window = Window((0, 0, width_px, height_px), settings.input_size_px(width_px, height_px))
    return Search((width_px, height_px), window, (), window)


def plan_search(settings: DetectorSettings, outlook: Outlook) -> Search:
    lens = outlook.camera.lens
    whole = whole_photo(settings, lens.width_px, lens.height_px)
    frame_px, input_px = np.array(whole.photo_px), np.array(whole.street.input_px)
    tiles = _tiles(settings, outlook, whole.street)
    if settings.fixed_size_px:
        return Search(whole.photo_px, whole.street, tiles, whole.street, outlook.wanted_scale)
    street, scale = outlook.street_box, input_px / frame_px
    kept_px = np.minimum(_stepped((street[2:] - street[:2]) * scale), input_px)
    (window,) = _covering(street, kept_px, scale, frame_px, np.ones(2, int))
    overview_px = np.maximum(input_px * _OVERVIEW_SCALE, np.minimum(input_px, 64)).astype(int)
    overview = Window(whole.street.box, _pair(overview_px))
    return Search(whole.photo_px, window, tiles, overview, outlook.wanted_scale)


def plan_brisk_search(settings: DetectorSettings, outlook: Outlook) -> Search:
    """One coarser look, for a fixed camera's video: its vehicles show again in the next frame."""
    full, street = plan_search(settings, outlook), outlook.street_box
    if settings.fixed_size_px or np.isnan(outlook.car_px).all():
        return full
    size_px, frame_px = street[2:] - street[:2], np.array(full.photo_px)
    scale = max(
        np.sqrt(_BRISK_PIXELS / size_px.prod()), _BRISK_CAR_PX / np.nanmedian(outlook.car_px)
    )
    if scale >= full.street.scale:
        return full
    kept_px = np.minimum(
        np.maximum(np.ceil(size_px * scale), _LEAST_SIDE_PX), np.round(frame_px * scale)
    )
    (window,) = _covering(street, kept_px, scale, frame_px, np.ones(2, int))
    overview = Window(full.overview.box, _pair(frame_px * _LEAST_SIDE_PX / frame_px.min()))
    return Search(full.photo_px, window, (), overview)


def _tiles(settings: DetectorSettings, outlook: Outlook, whole: Window) -> tuple[Window, ...]:
    """None, unless the photo has detail that the detector's own size would lose."""
    is_small = outlook.car_px * whole.scale < SURE_PX
    pixels, scale = outlook.sight_lines[0], outlook.wanted_scale
    if not is_small.any():
        return ()
    region, frame_px = _around(pixels, is_small), np.array(whole.box[2:])
    largest_px = np.array(
        settings.fixed_size_px or (settings.longest_edge_px, settings.shortest_edge_px)
    )
    while scale >= _LEAST_TILING_GAIN * whole.scale:
        region_px = (region[2:] - region[:2]) * scale
        counts = np.ceil((region_px - _OVERLAP_PX) / (largest_px - _OVERLAP_PX)).clip(1).astype(int)
        if counts.prod() <= _MOST_TILES:
            needed_px = (region_px + (counts - 1) * _OVERLAP_PX) / counts
            tile_px = np.minimum(_stepped(needed_px), largest_px)
            tile_px = largest_px if settings.fixed_size_px else tile_px
            return _covering(region, tile_px, scale, frame_px, counts)
        scale *= 0.9
    return ()


def _stepped(size_px: NDArray) -> NDArray:
    return np.maximum(np.ceil(size_px / _STEP_PX) * _STEP_PX, _LEAST_SIDE_PX)


def _covering(
    region: NDArray, input_px: NDArray, scale: NDArray | float, frame_px: NDArray, counts: NDArray
) -> tuple[Window, ...]:
    """`counts` windows across and down, spread over the region and kept inside the frame."""
    size_px = np.minimum(np.round(input_px / scale), frame_px).astype(int)
    centre = (region[:2] + region[2:]) / 2
    spread = np.maximum(region[2:] - region[:2] - size_px, 0) * (counts > 1)
    ends = (centre - size_px / 2 + np.outer([-0.5, 0.5], spread)).clip(0, frame_px - size_px)
    lefts, tops = (np.linspace(a, b, n).round() for a, b, n in zip(*ends, counts, strict=True))
    return tuple(
        Window((*_pair((left, top)), *_pair(size_px + np.array([left, top]))), _pair(input_px))
        for top in tops
        for left in lefts
    )


def _around(pixels: NDArray, chosen: NDArray) -> NDArray:
    """The box of the grid's cells around the chosen points; of all if there are none."""
    points, cell = pixels[chosen | ~chosen.any()], pixels[1, 1] / 2
    low, high = points.min(axis=0) - cell, points.max(axis=0) + cell
    return np.clip([low, high], 0, pixels[-1, -1]).ravel()


def _pair(values: NDArray | tuple[float, float]) -> tuple[int, int]:
    return int(values[0]), int(values[1])
