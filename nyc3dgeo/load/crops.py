"""Vehicle crops to compare: files, and subfolders that each hold one vehicle's."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ImageOps

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.files import require
from nyc3dgeo.load.photos import find_photos, opened, photo_name, read_pixels

_OPAQUE = 200  # of 255


def find_crops(path: Path) -> dict[str, list[Path]]:
    """Each vehicle's files, by the name of its file or subfolder."""
    found = defaultdict(list)
    with suppress(InputError):  # the photos may all be behind links
        for name, file in find_photos(path).items():
            found[name.partition("/")[0]].append(file)
    for link in path.glob("[!.]*/"):
        if link.is_symlink():
            found[photo_name(link.name)] = list(find_photos(link).values())
    if not found:
        require(path)
        raise InputError(f"{path} holds no crops. Give a folder of JPEG, PNG, TIFF or WebP files.")
    return dict(sorted(found.items()))


def read_crop(path: Path) -> tuple[NDArray, NDArray]:
    """The pixels, and which of them are opaque."""
    image = read_pixels(path)
    with opened(path) as stored:
        if not stored.has_transparency_data:
            return image, np.ones(image.shape[:2], dtype=bool)
        alpha = ImageOps.exif_transpose(stored).convert("RGBA").getchannel("A")
    return image, np.asarray(alpha) >= _OPAQUE
