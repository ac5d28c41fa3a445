"""The truth about each vehicle that a photo shows, as rows of a labels CSV."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import shapely
from numpy.typing import NDArray

from nyc3dgeo.demo import layout
from nyc3dgeo.demo.layout import Site
from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.overlay.occlusion import occlusion_level
from nyc3dgeo.shapes.mesh import Mesh
from nyc3dgeo.shapes.raster import PosedShape, rasterise

_LEAST_VISIBLE_PX = 12.0
_SILHOUETTE_PX = 96


def label_rows(
    site: Site, camera: Camera, vehicles: Mapping[str, PosedShape], visible_px: Mapping[str, float]
) -> Iterator[dict[str, object]]:
    """Boxes include the hidden parts of a vehicle but not its mirrors, and end at the frame."""
    frame = shapely.box(0, 0, camera.lens.width_px, camera.lens.height_px)
    for track, vehicle in vehicles.items():
        if visible_px[track] < _LEAST_VISIBLE_PX:
            continue
        level = vehicle.mesh
        mesh = replace(level, vertices=layout.on_slope(level.vertices))
        pixels = camera.project(mesh.vertices)
        hull = shapely.linestrings(pixels[np.isfinite(pixels[:, 0])]).convex_hull
        in_frame = hull & frame
        if in_frame.area < _LEAST_VISIBLE_PX:
            continue  # only a mirror shows
        box = np.reshape(in_frame.bounds, (2, 2))
        visible_fraction = visible_px[track] / max(_silhouette_area_px(camera, mesh, box), 1.0)
        position = layout.on_slope(vehicle.position)
        lon, lat = site.to_lonlat(position[:2])
        kind = vehicle.shape.type
        yield {
            "track": track,
            "class": kind if kind in ("van", "truck", "bus") else "car",
            **dict(zip(("x1", "y1", "x2", "y2"), box.ravel().round(1), strict=True)),
            "occlusion": occlusion_level(visible_fraction),
            "truncated": int(not frame.contains(hull)),
            "lon": round(lon, 8),
            "lat": round(lat, 8),
            "elevation_m": round(position[2], 2),
            "heading_deg": np.round(site.heading_deg(position[:2], vehicle.yaw), 2),
            **dict(zip(("length_m", "width_m", "height_m"), vehicle.shape.size_m, strict=True)),
            "range_m": round(np.hypot(*(position - camera.position)[:2]), 2),
        }


def _silhouette_area_px(camera: Camera, mesh: Mesh, box: NDArray) -> float:
    """The area that the mesh would cover inside a (2, 2) box, with nothing in front of it."""
    (left, top), (width, height) = box[0], box[1] - box[0]
    lens = camera.lens
    window = replace(
        lens, width_px=width, height_px=height, cx_px=lens.cx_px - left, cy_px=lens.cy_px - top
    )
    zoomed = replace(camera, lens=window).resized(_SILHOUETTE_PX, _SILHOUETTE_PX)
    return float(rasterise(zoomed, mesh).drawn.mean() * width * height)
