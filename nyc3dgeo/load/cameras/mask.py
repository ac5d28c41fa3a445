"""A picture that is black where something hides the street, as in COLMAP and OpenSfM."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import shapely
from PIL import Image, ImageOps
from rasterio.features import shapes

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.files import require
from nyc3dgeo.load.photos import PhotoFile, find_photos, opened
from nyc3dgeo.progress import say

_MOST_GREY = 0.1
_REMEDY = "Paint what hides the street black, and the rest white."


@dataclass
class Masks:
    """Reads each file once."""

    _read: dict[Path, tuple[shapely.Geometry, tuple[int, int]]] = field(default_factory=dict)
    _scaled: dict[tuple[Path, int, int], bytes] = field(default_factory=dict)

    def wkb(self, path: Path, photo: PhotoFile) -> bytes:
        """The hidden area, in the photo's pixels."""
        if path not in self._read:
            self._read[path] = _read_mask(path)
        key = (path, photo.width_px, photo.height_px)
        if key not in self._scaled:
            area, (width, height) = self._read[path]
            if not photo.has_shape_of(width, height):
                raise InputError(
                    f"The mask {path} is {width}×{height}, but {photo.path} is displayed at "
                    f"{photo.width_px}×{photo.height_px}. Give the mask the photo's shape."
                )
            scale = (photo.width_px / width, photo.height_px / height)
            self._scaled[key] = shapely.transform(area, lambda xy: xy * scale).wkb
        return self._scaled[key]


def masks_by_photo(path: Path | None, names: Collection[str]) -> Callable[[str], Path | None]:
    """A file masks every photo. In a folder, front.png masks those whose names start with front."""
    if path is None or path.is_file():
        return lambda name: path
    masks = {name.rpartition(".")[0].casefold(): file for name, file in find_photos(path).items()}
    for start, file in masks.items():
        if not any(name.casefold().startswith(start) for name in names):
            raise InputError(
                f"The mask {file} fits no photo. Name it as its photos' folder, or as the start "
                f"of their names, such as {next(iter(names))}."
            )

    def mask_of(name: str) -> Path | None:
        fitting = filter(name.casefold().startswith, masks)
        return masks.get(max(fitting, key=len, default=""))

    return mask_of


def _read_mask(path: Path) -> tuple[shapely.Geometry, tuple[int, int]]:
    require(path)
    with opened(path) as image:
        paint = ImageOps.exif_transpose(image).convert("RGBA")
    grey = np.asarray(
        Image.alpha_composite(Image.new("RGBA", paint.size, "white"), paint).convert("L")
    )
    white = int(grey.max())  # a program may write 0 and 1
    hidden = grey < white / 2
    if np.mean((grey > 0.2 * white) & (grey < 0.8 * white)) > _MOST_GREY or not hidden.any():
        raise InputError(f"The mask {path} is not a picture in black and white. {_REMEDY}")
    outlines = shapes(hidden.astype(np.uint8), hidden)
    area = shapely.union_all([shapely.geometry.shape(outline) for outline, _ in outlines])
    say(f"The black of {path} hides {hidden.mean():.0%} of the view.")
    return area.simplify(1.0), paint.size
