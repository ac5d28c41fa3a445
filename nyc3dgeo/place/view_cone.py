"""The ground on which a camera can make out a vehicle."""

import numpy as np
import shapely

from nyc3dgeo.geometry.camera import Camera

# The detector finds most vehicles that are this tall in the photo, from the side or from above.
_LEAST_PX, _CAR_HEIGHT_M, _CAR_WIDTH_M = 18.0, 1.5, 1.8
_LOSSLESS_SCALE = 0.8
_FARTHEST_M = 150.0
_POINTS_PER_SIDE = 8


def view_cone(
    camera: Camera, height_m: float, mask: shapely.Geometry | None, scale: float = 1.0
) -> shapely.Geometry:
    """On level ground `height_m` below the camera. `mask` hides part of the photo.

    `scale` is that of a coarse search.
    """
    lens = camera.lens
    frame = shapely.box(0, 0, lens.width_px, lens.height_px)
    shown = frame.difference(mask) if mask else frame
    reach_m = _reach_m(lens.focal_y_px * min(1, scale / _LOSSLESS_SCALE), height_m)

    def on_ground(pixels: np.ndarray) -> np.ndarray:
        rays = camera.rays(pixels)
        level = np.linalg.norm(rays[:, :2], axis=1).clip(1e-9)
        along = np.minimum(height_m / (-rays[:, 2]).clip(1e-9), reach_m / level)
        return camera.position[:2] + rays[:, :2] * along[:, None]

    # The pieces that lie beyond reach fold onto its arc, where they enclose nothing.
    outline = shapely.segmentize(shown, max(lens.width_px, lens.height_px) / _POINTS_PER_SIDE)
    cone = shapely.make_valid(shapely.transform(outline, on_ground), method="structure")
    return cone.buffer(-0.1, join_style="mitre").buffer(0.1, join_style="mitre").simplify(0.1)


def _reach_m(focal_px: float, height_m: float) -> float:
    out_m = np.arange(0.0, _FARTHEST_M + 1)
    tall_px = (
        focal_px * (_CAR_HEIGHT_M * out_m + _CAR_WIDTH_M * height_m) / (out_m**2 + height_m**2)
    )
    return float(out_m[tall_px >= _LEAST_PX].max(initial=0))
