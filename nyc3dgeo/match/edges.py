"""Edges with their directions: of a picture, and between the parts of a shape."""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from nyc3dgeo.match.pose import Pose
from nyc3dgeo.shapes.parts import PART_KINDS
from nyc3dgeo.shapes.raster import Fragments

N_DIRECTIONS = 6
# An edge answers for the directions this near its own, in steps between directions.
_TOLERANCE = 0.9
# Edges are the steepest share of the pixels, so that a black car has as many as a white one.
_STRONG_PERCENTILE = 78
_FAINTEST_SLOPE = 24.0
_MOST_POINTS = 320
# Two parts of one tone, such as a door and a wing, leave no edge in a photo. 0 is the background.
_TONES = np.select(
    [PART_KINDS == "paint", np.isin(PART_KINDS, ("glass", "trim", "tyre"))], [1, 2], 3
)


@dataclass(frozen=True, eq=False)
class ImageEdges:
    is_edge: NDArray
    direction: NDArray  # (H, W) of the normal, from 0 to N_DIRECTIONS over half a turn

    @classmethod
    def of(cls, image: NDArray, is_clear: NDArray) -> ImageEdges:
        smooth = cv2.GaussianBlur(image, (3, 3), 0)
        across, down = (cv2.Sobel(smooth, cv2.CV_16S, *order) for order in ((1, 0), (0, 1)))
        steepest = (np.abs(across) + np.abs(down)).argmax(axis=2)[..., None]
        across, down = (np.take_along_axis(each, steepest, 2)[..., 0] for each in (across, down))
        is_clear = cv2.erode(is_clear.astype(np.uint8), np.ones((5, 5))) > 0
        slopes = np.hypot(across, down)[is_clear]
        strong = max(
            np.percentile(slopes, _STRONG_PERCENTILE) if slopes.size else 0, _FAINTEST_SLOPE
        )
        is_edge = cv2.Canny(across, down, strong / 2, strong, L2gradient=True) > 0
        return cls(is_edge & is_clear, direction_of(across, down))

    def facing(self, direction: int) -> NDArray:
        apart = (self.direction - direction + N_DIRECTIONS / 2) % N_DIRECTIONS - N_DIRECTIONS / 2
        return self.is_edge & (np.abs(apart) <= _TOLERANCE)

    def nearest(self) -> NDArray:
        """(N_DIRECTIONS, H, W, 2) the x and y of the nearest edge in each direction."""
        found = np.full((N_DIRECTIONS, *self.is_edge.shape, 2), -1e3, np.float32)
        for direction in range(N_DIRECTIONS):
            if (is_own := self.facing(direction)).any():
                _, labels = cv2.distanceTransformWithLabels(
                    (~is_own).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
                )
                places = np.argwhere(is_own)[:, ::-1].astype(np.float32) + 0.5
                found[direction] = places.take(labels.astype(int) - 1, axis=0)
        return found


@dataclass(frozen=True, eq=False)
class PartEdges:
    """What a pose shows of the borders between a shape's parts, and of its silhouette."""

    points: NDArray  # (N, 3) in the vehicle's frame, so that they follow a small turn
    normals: NDArray  # (N, 2) in the image
    directions: NDArray  # (N,) integers
    silhouette: NDArray

    @classmethod
    def of(cls, pose: Pose, size_px: tuple[int, ...]) -> PartEdges:
        fragments, camera = pose.drawn(size_px), pose.camera(size_px)
        tones = part_tones(pose, fragments)
        borders = _borders(tones, fragments.depth)
        borders = borders[
            np.linspace(0, len(borders) - 1, min(len(borders), _MOST_POINTS), dtype=int)
        ]
        pixels, depth, normals = np.split(borders, [2, 3], axis=1)
        in_camera = np.hstack([camera.lens.to_normalised(pixels) * depth, depth])
        points = in_camera @ camera.cam_from_world + camera.position
        directions = direction_of(*normals.T).round().astype(int) % N_DIRECTIONS
        return cls(points, normals.copy(), directions, fragments.drawn)


def part_tones(pose: Pose, fragments: Fragments) -> NDArray:
    return np.append(_TONES[pose.shape.face_parts], 0).astype(np.uint8)[fragments.face]


def direction_of(across: NDArray, down: NDArray) -> NDArray:
    return np.arctan2(down, across, dtype=np.float32) % np.pi * (N_DIRECTIONS / np.pi)


@njit(cache=True, nogil=True)
def _borders(tones: NDArray, depth: NDArray) -> NDArray:
    """A row for each two neighbours that differ: x, y, the nearer depth, and the unit normal."""
    height, width = tones.shape
    rows, count = np.empty((2 * tones.size, 5)), 0
    for y in range(2, height - 2):
        for x in range(2, width - 2):
            for right in range(2):
                own, other = tones[y, x], tones[y + 1 - right, x + right]
                if own == other:
                    continue
                across, down = 0.0, 0.0
                for dy in range(-2, 3):
                    for dx in range(-2, 3):
                        tone = tones[y + dy, x + dx]
                        side = int(tone == other) - int(tone == own)
                        across, down = across + side * dx, down + side * dy
                length = np.hypot(across, down)
                if length > 0:
                    rows[count, 0], rows[count, 1] = x + 0.5 + right / 2, y + 1 - right / 2
                    rows[count, 2] = min(depth[y, x], depth[y + 1 - right, x + right])
                    rows[count, 3], rows[count, 4] = across / length, down / length
                    count += 1
    return rows[:count]
