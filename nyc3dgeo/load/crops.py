"""Vehicle crops to compare: files, and subfolders that each hold one vehicle's."""

from collections import defaultdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ImageOps

from nyc3dgeo.load.photos import find_photos, opened, read_pixels

_OPAQUE = 200  # of 255


def find_crops(path: Path) -> dict[str, list[Path]]:
    """Each vehicle's files, by the name of its file or subfolder."""
    found = defaultdict(list)
    for name, file in find_photos(path).items():
        found[name.partition("/")[0]].append(file)
    return dict(sorted(found.items()))


def read_crop(path: Path) -> tuple[NDArray, NDArray]:
    """The pixels, and which of them are opaque."""
    image = read_pixels(path)
    with opened(path) as stored:
        if not stored.has_transparency_data:
            return image, np.ones(image.shape[:2], dtype=bool)
        alpha = ImageOps.exif_transpose(stored).convert("RGBA").getchannel("A")
    return image, np.asarray(alpha) >= _OPAQUE
