"""The sun, the sky, shadows and the film. Colours are linear float32 RGB, in the last axis."""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from nyc3dgeo.geometry.camera import Camera, Lens, rotation_from_angles
from nyc3dgeo.shapes.mesh import Mesh
from nyc3dgeo.shapes.raster import rasterise

# Mid-afternoon in June, in the street frame.
_SUN_VIEW = rotation_from_angles(222 - 180, -53, 0)
TO_SUN = -_SUN_VIEW[2].astype(np.float32)
SUNLIGHT = np.array([1.42, 1.28, 1.06], dtype=np.float32)
HAZE = np.array([0.72, 0.80, 0.92], dtype=np.float32)

_SKYLIGHT = np.array([0.36, 0.44, 0.60], dtype=np.float32)
_BOUNCED_LIGHT = np.array([0.34, 0.31, 0.28], dtype=np.float32)
_ZENITH = np.array([0.13, 0.33, 0.85], dtype=np.float32)
_HAZE_DISTANCE_M = 900.0
_SUN_DISTANCE_M = 3000.0
_GAMMA = 2.2
_BATCH = 32_000  # fits the CPU's cache, and OpenCV's limit on an image's side


def linear(srgb: ArrayLike) -> NDArray:
    return (np.asarray(srgb, dtype=np.float32) / 255) ** _GAMMA


def develop(radiance: NDArray) -> NDArray:
    """8-bit sRGB, with highlights rolled off as on film."""
    exposed = cv2.exp(radiance * np.float32(-1.35))
    return cv2.convertScaleAbs(cv2.pow(1 - exposed, 1 / 1.95), alpha=262)


def in_batches(shade: Callable[..., NDArray], *per_pixel: NDArray) -> NDArray:
    starts = range(0, max(len(per_pixel[0]), 1), _BATCH)
    return np.concatenate([shade(*(a[at : at + _BATCH] for a in per_pixel)) for at in starts])


def sample(texture: NDArray, u: NDArray, v: NDArray) -> NDArray:
    """Bilinear samples of a repeating texture at one batch of texel coordinates."""
    if len(u) == 0:
        return np.empty((0, *texture.shape[2:]), dtype=texture.dtype)
    u, v = (np.ascontiguousarray(axis[None], dtype=np.float32) for axis in (u, v))
    return cv2.remap(texture, u, v, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)[0]


@cache
def noise(roughness: float) -> NDArray:
    """A repeating texture of unit variance: cloudy at roughness 0, grainy at 1."""
    size = 512
    frequency = np.hypot(np.fft.fftfreq(size)[:, None], np.fft.rfftfreq(size))
    frequency[0, 0] = np.inf
    white = np.fft.rfft2(np.random.default_rng(1).normal(size=(size, size)))
    texture = np.fft.irfft2(white * np.maximum(frequency, 0.006) ** (1.3 * roughness - 1.6))
    return (texture / texture.std()).astype(np.float32)


def ambient(position: NDArray, normal: NDArray) -> NDArray:
    """Light from the sky and from the street; less of it reaches down between the buildings."""
    upness = 0.5 + 0.5 * normal[:, 2:]
    openness = 0.74 + 0.012 * np.minimum(position[:, 2:], 30)
    return (_BOUNCED_LIGHT + (_SKYLIGHT - _BOUNCED_LIGHT) * upness) * openness


def haze_share(distance_m: NDArray) -> NDArray:
    return 1 - np.exp(np.maximum(distance_m - 25, 0) / -_HAZE_DISTANCE_M)


def sky(direction: NDArray) -> NDArray:
    up = np.maximum(direction[:, 2], 0)
    clear = _ZENITH + (HAZE - _ZENITH) * np.exp(-4.5 * up)[:, None]
    overhead = direction[:, :2] * (70 / (up + 0.22))[:, None]
    cloud = np.clip(sample(noise(0.0), overhead[:, 0], overhead[:, 1]) * 0.8 - 0.3, 0, 1)
    return clear + (1.35 - clear) * (cloud * cloud * (3 - 2 * cloud))[:, None]


def mirrored(view: NDArray, normal: NDArray, head_on: ArrayLike) -> tuple[NDArray, NDArray]:
    """A glossy surface's reflection of a typical street and the sun, and the share it reflects."""
    cosine = -np.einsum("ij,ij->i", view, normal)
    ray = view + 2 * cosine[:, None] * normal
    panorama = _panorama()
    rows, columns, _ = panorama.shape
    u = (np.arctan2(ray[:, 1], ray[:, 0]) / (2 * np.pi) + 0.5) * columns
    v = (np.clip(ray[:, 2], -1, 1) + 1) / 2 * (rows - 1)
    grazing = 1 - np.minimum(np.abs(cosine), 1)
    share = np.asarray(head_on, dtype=np.float32) + 0.6 * np.square(grazing * grazing)
    return sample(panorama, u, v), share[:, None]


@cache
def _panorama() -> NDArray:
    """Columns go round the compass and rows from straight down to straight up."""
    angle, up = np.meshgrid(
        np.linspace(-np.pi, np.pi, 240, endpoint=False), np.linspace(-1, 1, 128)
    )
    level = np.sqrt(1 - up**2)
    direction = np.stack([level * np.cos(angle), level * np.sin(angle), up], axis=-1)
    image = 1.5 * sky(direction.reshape(-1, 3).astype(np.float32)).reshape(direction.shape)
    image += 25 * np.exp((direction @ TO_SUN - 1) * 260)[..., None] * SUNLIGHT

    rng = np.random.default_rng(5)
    skyline = rng.uniform(0.2, 0.62, 30).repeat(8) * (0.25 + 0.75 * np.abs(np.cos(angle)) ** 0.6)
    walls = (rng.uniform(0.12, 0.6, (30, 1)) * (1, 0.84, 0.7)).repeat(8, axis=0)
    image = np.where((up < skyline)[..., None], walls, image)
    image[up < 0] = 0.13
    return cv2.GaussianBlur(image.astype(np.float32), (0, 0), 0.7)


class ShadowMap:
    """The mesh as the sun sees it, within a square around the crossing."""

    def __init__(self, mesh: Mesh, span_m: float, size_px: int) -> None:
        self._texel_m = span_m / size_px
        lens = Lens.centred(size_px, size_px, _SUN_DISTANCE_M / self._texel_m)
        self._depth = rasterise(Camera(lens, TO_SUN * _SUN_DISTANCE_M, _SUN_VIEW), mesh).depth
        # Points outside the square read its border, and so are lit.
        self._depth[[0, -1]] = self._depth[:, [0, -1]] = np.inf

    def lit(self, position: NDArray, normal: NDArray) -> NDArray:
        """From 0 in shadow to 1 in sun, blended over four texels."""
        size = len(self._depth)
        # Stepping off the surface keeps it from shadowing itself.
        lifted = position + normal * (1.3 * self._texel_m)
        x, y, depth = _SUN_VIEW.astype(np.float32) @ lifted.T
        depth += _SUN_DISTANCE_M
        scale = (_SUN_DISTANCE_M / self._texel_m) / depth
        u, v = (np.clip(axis * scale + (size - 1) / 2, 0, size - 1.001) for axis in (x, y))
        column, row = np.floor(u), np.floor(v)
        first = row.astype(np.int32) * size + column.astype(np.int32)
        a, b, c, d = (self._depth.take(first + step) > depth for step in (0, 1, size, size + 1))
        u, v = u - column, v - row
        return (a * (1 - u) + b * u) * (1 - v) + (c * (1 - u) + d * u) * v
