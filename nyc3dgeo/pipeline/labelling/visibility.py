"""What a photo shows of posed shapes: their boxes, and how much of each is hidden."""

from collections.abc import Sequence

import numpy as np
import shapely

from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.overlay.choices import Layer
from nyc3dgeo.overlay.occlusion import Occlusion
from nyc3dgeo.pipeline.drawing.surroundings import Surroundings
from nyc3dgeo.pipeline.labelling.sheet import Box
from nyc3dgeo.pipeline.labelling.standpoint import Standpoint
from nyc3dgeo.shapes.raster import PosedShape

_LONGEST_PX = 640


def box_in_frame(camera: Camera, vehicle: PosedShape) -> tuple[Box, float]:
    """With the share of its outline that lies beyond the frame."""
    pixels = camera.project(vehicle.mesh.vertices)
    hull = shapely.multipoints(pixels[np.isfinite(pixels[:, 0])]).convex_hull
    inside = hull & shapely.box(0, 0, camera.lens.width_px, camera.lens.height_px)
    if not inside.area:
        return (0, 0, 0, 0), 1.0
    return inside.bounds, round(1 - inside.area / hull.area, 2)


def visible_fractions(
    view: Standpoint, camera: Camera, vehicles: Sequence[PosedShape]
) -> list[float]:
    """By the occlusion map of `overlay`, in which vehicles and buildings hide."""
    size_px = np.array([camera.lens.width_px, camera.lens.height_px])
    small = camera.resized(*np.ceil(size_px * _LONGEST_PX / size_px.max()).astype(int).tolist())
    surroundings = Surroundings(view.geography.conn, [Layer.buildings])
    seen = surroundings.view(small, view.ground_m, on_raster=False, mask=None)
    return [
        own["visible_px"] / total if (total := sum(own.values())) else 1.0
        for own in Occlusion(seen, small, vehicles).areas_px()
    ]
