"""One vehicle cut out of one picture, with a first guess at its pose."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.detect.pixels import resize
from nyc3dgeo.geometry.camera import Camera, Lens, angles_from_rotation, rotation_from_angles
from nyc3dgeo.geometry.vehicle import turn
from nyc3dgeo.match.pose import Pose
from nyc3dgeo.shapes.catalogue import all_shapes
from nyc3dgeo.shapes.mesh import joined
from nyc3dgeo.shapes.raster import PosedShape, rasterise

# Every vehicle is brought to one size: the square root of its box's area.
SIZE_PX = 128
_MARGIN_PX = 12
GREY = 118  # what a network sees in place of the background
# Nearer than this, in diagonals, part of the shape would lie beside or behind the camera.
_NEAREST = 0.6
_MOST_ELONGATED = 8.0
# The share of the odds that the placed shape gets.
_PLACED_SHAPE = 0.5


@dataclass(frozen=True, eq=False)
class Glimpse:
    image: NDArray  # uint8 RGB, of even height and width
    is_clear: NDArray  # (H, W) False outside the picture, and where something else is in front
    may_be_own: NDArray  # where it is clear, less a background that is known
    starts: Sequence[Pose]  # several, where the viewpoint is in doubt
    shape_probabilities: NDArray
    size_px: float  # in the original picture

    @classmethod
    def in_crop(
        cls,
        image: NDArray,
        is_opaque: NDArray,
        starts: Sequence[Pose],
        shape_probabilities: NDArray,
    ) -> Glimpse:
        """The `starts` share one box, in the image's pixels."""
        low, high = starts[0].box.reshape(2, 2)
        box, size_px = _framed(high - low)
        pixels = low + (_centres(size_px) - box[:2]) * (high - low) / (box[2:] - box[:2])
        starts = [replace(start, box=box) for start in starts]
        sampled = _sampled(np.dstack([image, 255 * is_opaque.astype(np.uint8)]), pixels)
        is_clear = _inside(pixels, np.array([0, 0, *image.shape[1::-1]]))
        seen = (sampled[..., :3], is_clear, is_clear & (sampled[..., 3] > 250))
        return cls(*seen, starts, shape_probabilities, _size_px(low, high))

    @classmethod
    def in_photo(
        cls,
        image: NDArray,
        camera: Camera,
        box: NDArray,
        vehicle: PosedShape,
        others: Sequence[PosedShape] = (),
    ) -> Glimpse:
        """As a level camera with no distortion would see it, turned toward the vehicle."""
        size_m = vehicle.shape.size_m if vehicle.size_m is None else np.asarray(vehicle.size_m)
        to_middle = np.add(vehicle.position, (0, 0, size_m[2] / 2)) - camera.position
        east, north, up = to_middle
        heading_deg = np.degrees(np.arctan2(east, north))
        pitch_deg = np.degrees(np.arctan2(up, np.hypot(east, north)))
        rotation = rotation_from_angles(heading_deg, pitch_deg, 0)
        own_heading_deg = angles_from_rotation(turn(rotation, -vehicle.yaw))[0]
        distance = max(float(np.linalg.norm(to_middle) / np.linalg.norm(size_m)), _NEAREST)
        angles_deg = np.array([(270 - own_heading_deg) % 360, -pitch_deg, 0])

        placed = replace(vehicle.shape, size_m=size_m, outline=_outline(vehicle, size_m))
        start = Pose(placed, angles_deg, distance, np.zeros(4))
        own_box, size_px = _framed(np.array([start.aspect, 1]))
        lens: Lens = replace(start, box=own_box).camera(size_px).lens
        turned = Camera(lens, camera.position, rotation)
        pixels = np.nan_to_num(
            camera.project(camera.position + turned.rays(_centres(size_px))), nan=-1
        )
        low, high = np.reshape(box, (2, 2))
        # What lies well outside the detector's box is hidden by something.
        reach = np.concatenate([low, high]) + np.outer([-0.06, 0.06], high - low).ravel()
        is_clear = _inside(pixels, reach.clip(0, np.tile(image.shape[1::-1], 2)))
        is_clear &= ~_hidden(turned, vehicle, others)
        odds = np.full(len(all_shapes()), (1 - _PLACED_SHAPE) / len(all_shapes()))
        odds[all_shapes().index(vehicle.shape)] += _PLACED_SHAPE
        start = Pose(vehicle.shape, angles_deg, distance, own_box)
        return cls(_sampled(image, pixels), is_clear, is_clear, [start], odds, _size_px(low, high))


def _outline(vehicle: PosedShape, size_m: NDArray) -> NDArray:
    return vehicle.shape.outline * size_m / vehicle.shape.size_m


def _hidden(camera: Camera, vehicle: PosedShape, others: Sequence[PosedShape]) -> NDArray:
    """Where a nearer vehicle shows, with a margin for its own misfit."""

    def range_m(each: PosedShape) -> float:
        return float(np.linalg.norm(np.subtract(each.position, camera.position)))

    nearer = joined([other.mesh for other in others if range_m(other) < range_m(vehicle)])
    return cv2.dilate(rasterise(camera, nearer).drawn.astype(np.uint8), np.ones((7, 7))) > 0


def _framed(extent: NDArray) -> tuple[NDArray, tuple[int, int]]:
    """A box of these proportions at the working size, and the height and width around it."""
    aspect = np.clip(extent[0] / extent[1], 1 / _MOST_ELONGATED, _MOST_ELONGATED)
    inner = SIZE_PX * aspect ** np.array([0.5, -0.5])
    width_px, height_px = outer = 2 * np.ceil(inner / 2 + _MARGIN_PX)
    return np.concatenate([outer - inner, outer + inner]) / 2, (int(height_px), int(width_px))


def _size_px(low: NDArray, high: NDArray) -> float:
    return float(np.sqrt(np.prod(high - low)))


def _centres(size_px: tuple[int, int]) -> NDArray:
    return np.moveaxis(np.indices(size_px)[::-1], 0, 2) + 0.5


def _inside(pixels: NDArray, box: NDArray) -> NDArray:
    return ((pixels >= box[:2]) & (pixels <= box[2:])).all(axis=-1)


def _sampled(image: NDArray, pixels: NDArray) -> NDArray:
    """The image at a smooth grid of (H, W, 2) places, without aliasing."""
    size, flat = np.array(image.shape[1::-1]), pixels.reshape(-1, 2)
    first = np.clip(np.floor(flat.min(axis=0)) - 1, 0, size - 1).astype(int)
    last = np.clip(np.ceil(flat.max(axis=0)) + 1, first + 1, size).astype(int)
    step_px = np.median(np.linalg.norm(np.diff(pixels[len(pixels) // 2], axis=0), axis=1))
    reduced = np.ceil((last - first) / max(step_px, 1)).astype(int)
    patch = resize(image[first[1] : last[1], first[0] : last[0]], *reduced)
    places = ((pixels - first) * reduced / (last - first) - 0.5).astype(np.float32)
    return cv2.remap(patch, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
