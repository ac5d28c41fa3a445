"""Photo files: finding them, their size and time, and their pixels."""

import hashlib
import math
import os
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.load.files import content_hash, require
from nyc3dgeo.load.tags import Tags
lazy from nyc3dgeo.load.video import frame_reader

# HEIC cannot be decoded, but is listed so that it is reported and not passed over.
_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp", ".avif", ".heic")
_QUARTER_TURNS = {6: 1, 3: 2, 8: 3, 5: 1, 7: 1}
_MIRRORED = (2, 4, 5, 7)
_UNCOMPRESSED = (".tif", ".tiff", ".bmp")
_END_BYTES = 65536

# Phones take 200 megapixels, which Pillow would take for a decompression bomb.
Image.MAX_IMAGE_PIXELS = 300_000_000


@dataclass(frozen=True)
class PhotoFile:
    path: Path
    content_hash: str
    width_px: int  # as displayed
    height_px: int
    quarter_turns: int  # clockwise, from the stored pixels to the displayed ones
    mirrored: bool
    taken_at: datetime | None  # naive unless the file gives its offset
    tags: Tags
    video_time_s: float | None = None  # for a frame of the video at `path`

    def has_shape_of(self, width_px: float, height_px: float) -> bool:
        # Scaling rounds each side by up to a pixel.
        stretch = abs(self.width_px / width_px - self.height_px / height_px)
        return stretch <= 1 / width_px + 1 / height_px

    def fitted(self, camera: Camera, origin: object) -> Camera:
        """The camera for this photo, which may be a scaled copy of the one that it describes."""
        width_px, height_px = camera.lens.width_px, camera.lens.height_px
        if not self.has_shape_of(width_px, height_px):
            raise InputError(
                f"{self.path} is {self.width_px}×{self.height_px}, but its camera in {origin} is "
                f"{width_px}×{height_px}, so it was cropped or stretched. Use the original photo."
            )
        return camera.resized(self.width_px, self.height_px)


def photo_name(text: str) -> str:
    """One spelling of a relative path, whichever system wrote it."""
    return unicodedata.normalize("NFC", text).replace("\\", "/").removeprefix("./")


def find_photos(path: Path) -> dict[str, Path]:
    """Each photo by its name: its path within the folder."""
    require(path)
    if path.is_file():
        return {photo_name(path.name): path}
    found = {}
    for top, folders, files in os.walk(path):
        # A QGIS project's copies of the photos lie beside it.
        copies = {name.removesuffix(".qgz") + "-files" for name in files if name.endswith(".qgz")}
        folders[:] = sorted(name for name in set(folders) - copies if not name.startswith("."))
        folder = Path(top)
        prefix = folder.relative_to(path).as_posix()
        for name in sorted(files):
            if name.lower().endswith(_SUFFIXES) and not name.startswith("."):
                found[photo_name(f"{prefix}/{name}")] = folder / name
    if not found:
        raise InputError(f"{path} holds no photos. Give a folder of JPEG, PNG, TIFF or WebP files.")
    return found


def inspect_photo(path: Path) -> PhotoFile:
    """Decodes no pixels."""
    with opened(path) as image:
        if image.format == "PNG" and b"exif" not in _ends(path).lower():
            image.info.setdefault("exif", b"")  # or Pillow decodes the pixels to look behind them
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
        turns = _QUARTER_TURNS.get(orientation, 0)
        # Pillow already reports a TIFF's size as displayed.
        width, height = image.size[:: -1 if turns % 2 and image.format != "TIFF" else 1]
        tags, mirrored = Tags.of(image), orientation in _MIRRORED
        digest = photo_hash(path)
    return PhotoFile(path, digest, width, height, turns, mirrored, tags.time(), tags)


def photo_hash(path: Path) -> str:
    """An edit shows in a compressed file's length or ends, which spares reading all of it."""
    if path.suffix.lower() in _UNCOMPRESSED:
        return content_hash(path)
    return hashlib.sha256(b"%d " % path.stat().st_size + _ends(path)).hexdigest()


def _ends(path: Path) -> bytes:
    with path.open("rb") as file:
        head = file.read(_END_BYTES)
        file.seek(max(len(head), file.seek(0, os.SEEK_END) - _END_BYTES))
        return head + file.read()


def read_pixels(path: Path, least_scale: float = 1.0, video_time_s: float | None = None) -> NDArray:
    """The photo as displayed: (height, width, 3) uint8 RGB. A JPEG decodes faster when smaller.

    With a time that is not NaN, that frame of a video. Frames come quickest in the order of time.
    """
    if video_time_s is not None and not math.isnan(video_time_s):
        return frame_reader(path).pixels(video_time_s, least_scale)
    with opened(path) as image:
        if least_scale <= 0.5:
            width_px, height_px = (math.ceil(side * least_scale) for side in image.size)
            image.draft(None, (width_px, height_px))
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith("I"):  # convert() would clip 16-bit grey to white
            return np.repeat((np.asarray(image) >> 8).astype(np.uint8)[..., None], 3, axis=2)
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def read_unchanged_pixels(
    path: Path, loaded_hash: str, least_scale: float = 1.0, video_time_s: float | None = None
) -> NDArray:
    """What was found in the file when it was loaded does not hold for another version of it."""
    image = read_pixels(path, least_scale, video_time_s)
    if photo_hash(path) != loaded_hash:
        raise InputError(f"{path} has changed since it was loaded. Load it again.")
    return image


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as image:
            yield image
    except UnidentifiedImageError as error:
        if path.suffix.lower() == ".heic":
            raise InputError(
                f"{path} is HEIC, which cannot be read. Export it as JPEG, with its location."
            ) from error
        raise InputError(
            f"{path} is corrupt, or not in a known image format. "
            "Copy it again, or convert it to JPEG."
        ) from error
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path} cannot be read: {cause}. Copy it again, or remove it.") from error


# Cameras write slightly broken EXIF all the time, and the user can do nothing about it.
warnings.filterwarnings("ignore", category=UserWarning, module="PIL.TiffImagePlugin")
