"""The ground's heights around the data, as a small GeoTIFF beside the project."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine
from numpy.typing import NDArray
from pyproj import CRS

from nyc3dgeo.output.files import replacing
from nyc3dgeo.output.qgis.elements import element
from nyc3dgeo.output.qgis.layer import Layer
from nyc3dgeo.output.qgis.sources import Source
from nyc3dgeo.output.qgis.styles import GROUND

RELIEF_FILE = "nyc3dgeo-elevation.tif"

_LOW_TO_HIGH = ("#d5e2cf", "#eceae0", "#e0cdb2")


@dataclass(frozen=True, eq=False)
class Relief:
    heights_m: NDArray  # NaN where unknown
    transform: Affine

    def write(self, folder: Path, crs: CRS) -> None:
        height, width = self.heights_m.shape
        with (
            replacing(folder / RELIEF_FILE) as draft,
            rasterio.open(
                draft, "w", "GTiff", width, height, 1, crs, self.transform, "float32", np.nan
            ) as raster,
        ):
            raster.write(self.heights_m, 1)

    def layer(self, folder: str) -> tuple[Layer, Source]:
        low_m = np.floor(np.nanmin(self.heights_m))
        high_m = np.floor(np.nanmax(self.heights_m)) + 1
        stops = [
            element("item", value=height_m, label=f"{height_m:g} m", color=colour, alpha=255)
            for height_m, colour in zip(np.linspace(low_m, high_m, 3), _LOW_TO_HIGH, strict=True)
        ]
        ramp = element(
            "colorrampshader",
            *stops,
            colorRampType="INTERPOLATED",
            minimumValue=low_m,
            maximumValue=high_m,
        )
        colours = element(
            "rasterrenderer",
            element("rastershader", ramp),
            type="singlebandpseudocolor",
            band=1,
            opacity=1,
            classificationMin=low_m,
            classificationMax=high_m,
        )
        pipe = element("pipe", colours, element("rasterresampler", zoomedInResampler="bilinear"))
        layer = Layer(GROUND, "Elevation (m)", "elevation", pipe)
        return layer, Source("gdal", f"./{folder}/{RELIEF_FILE}")
