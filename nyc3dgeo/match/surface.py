"""One sighting's appearance on its shape's surface (Guo et al., sections 3.3.1 and 3.3.3)."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.match.atlas import atlas, texels_shown
from nyc3dgeo.match.colours import part_colours
from nyc3dgeo.match.pose import Pose
from nyc3dgeo.shapes.catalogue import Shape
from nyc3dgeo.shapes.mesh import unit

# Appearance is compared at this share of the size at which it is fitted: the shapes are rough.
_SCALE = 0.5
_DEPTH_TOLERANCE = 0.05  # in lengths of the shape
_MOST_GRAZING = np.cos(np.radians(82))
_WINDOW_PX = (5, 5)
# Patches that vary by less than this many levels are flat, and two flat patches agree.
_FLAT = 6.0


@dataclass(frozen=True, eq=False)
class Layout:
    """What each pixel shows of a shape; -1 for nothing."""

    parts: NDArray
    texels: NDArray


@dataclass(frozen=True, eq=False)
class Picture:
    """The vehicle's own pixels, on black."""

    image: NDArray
    mask: NDArray
    pose: Pose
    _layouts: dict[Shape, Layout] = field(default_factory=dict)

    @classmethod
    def of(cls, image: NDArray, is_clear: NDArray, pose: Pose) -> Picture:
        is_own = pose.drawn(is_clear.shape).drawn & is_clear
        # The outermost pixels of a rough shape are as often background.
        is_own = cv2.erode(is_own.astype(np.uint8), np.ones((3, 3)))
        low = np.clip(pose.box[:2].astype(int), 0, np.subtract(is_clear.shape[::-1], 2))
        high = np.clip(pose.box[2:].astype(int), low + 2, is_clear.shape[::-1])
        size_px = ((high - low) * _SCALE).astype(int)
        own = np.dstack([image, 255 * is_own])[low[1] : high[1], low[0] : high[0]]
        small = cv2.resize(own, size_px, interpolation=cv2.INTER_AREA)
        mask = small[..., 3] == 255
        box = ((pose.box.reshape(2, 2) - low) * size_px / (high - low)).ravel()
        return cls(small[..., :3] * mask[..., None], mask, replace(pose, box=box))

    def layout(self, shape: Shape) -> Layout:
        """Of any shape in this pose."""
        if shape not in self._layouts:
            fragments = replace(self.pose, shape=shape).drawn(self.mask.shape)
            parts = np.append(shape.face_parts, -1).astype(np.int8)[fragments.face]
            self._layouts[shape] = Layout(parts, texels_shown(shape, fragments))
        return self._layouts[shape]


@dataclass(frozen=True, eq=False)
class Surface:
    """A row for each texel, then one for no texel, which is unseen."""

    shape: Shape
    colours: NDArray  # uint8
    is_seen: NDArray
    quality: NDArray  # from 0 to 1
    part_colours: NDArray  # a row for each part

    @classmethod
    def of(cls, picture: Picture) -> Surface:
        shape, pixel_of_texel = picture.pose.shape, _pixels_of_texels(picture)

        def at_texels(image: NDArray) -> NDArray:
            values = image.reshape(picture.mask.size, *image.shape[2:])[pixel_of_texel]
            values[pixel_of_texel < 0] = 0
            return values

        layout, colours = picture.layout(shape), at_texels(picture.image)
        quality = at_texels(correlation_map(picture.image, colours[layout.texels]))
        is_part = picture.mask & (layout.parts >= 0)
        by_part = part_colours(picture.image[is_part], layout.parts[is_part])
        return cls(shape, colours, pixel_of_texel >= 0, quality, by_part)


def _pixels_of_texels(picture: Picture) -> NDArray:
    """The index of the pixel that shows each texel, or -1."""
    pose, size_px = picture.pose, picture.mask.shape
    camera, texels = pose.camera(size_px), atlas(pose.shape)
    facing = np.einsum("ij,ij->i", texels.normals, unit(camera.position - texels.points))
    (candidates,) = np.nonzero(facing > _MOST_GRAZING)
    points = texels.points[candidates]
    column, row = camera.project(points).astype(int).clip(0, np.subtract(size_px[::-1], 1)).T
    behind_m = camera.to_camera(points)[:, 2] - pose.drawn(size_px).depth[row, column]
    is_seen = picture.mask[row, column] & (behind_m < _DEPTH_TOLERANCE * pose.shape.size_m[0])
    pixels = np.full(len(facing) + 1, -1)
    pixels[candidates[is_seen]] = (row * size_px[1] + column)[is_seen]
    return pixels


def correlation_map(a: NDArray, b: NDArray) -> NDArray:
    """The normalised correlation of two images around each pixel, from 0 to 1."""

    def covariance(x: NDArray, y: NDArray) -> NDArray:
        return cv2.blur(x * y, _WINDOW_PX) - cv2.blur(x, _WINDOW_PX) * cv2.blur(y, _WINDOW_PX)

    a, b = (each.mean(axis=2, dtype=np.float32) for each in (a, b))
    spread = np.sqrt((covariance(a, a) + _FLAT**2) * (covariance(b, b) + _FLAT**2))
    return ((covariance(a, b) + _FLAT**2) / spread).clip(0, 1)
