"""Photo files: finding them, their size and time, and their pixels."""

import re
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import Camera
from nyc3dgeo.load.files import content_hash, require

# HEIC cannot be decoded, but is listed so that it is reported and not passed over.
_SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp", ".avif", ".heic"}
_QUARTER_TURNS = {6: 1, 3: 2, 8: 3, 5: 1, 7: 1}
_MIRRORED = (2, 4, 5, 7)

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

    def fitted(self, camera: Camera, origin: object) -> Camera:
        """The camera for this photo, which may be a scaled copy of the one that it describes."""
        width_px, height_px = camera.lens.width_px, camera.lens.height_px
        # Scaling rounds each side by up to a pixel.
        if (
            abs(self.width_px / width_px - self.height_px / height_px)
            > 1 / width_px + 1 / height_px
        ):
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
    found = {
        photo_name(file.relative_to(path).as_posix()): file
        for file in sorted(path.rglob("*"))
        if file.suffix.lower() in _SUFFIXES
        and not file.is_dir()
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
    }
    if not found:
        raise InputError(f"{path} holds no photos. Give a folder of JPEG, PNG, TIFF or WebP files.")
    return found


def inspect_photo(path: Path) -> PhotoFile:
    """Decodes no pixels."""
    with _opened(path) as image:
        exif = image.getexif()
        orientation = exif.get(ExifTags.Base.Orientation, 1)
        turns = _QUARTER_TURNS.get(orientation, 0)
        # Pillow already reports a TIFF's size as displayed.
        width, height = image.size[:: -1 if turns % 2 and image.format != "TIFF" else 1]
        taken_at = _taken_at(exif.get_ifd(ExifTags.IFD.Exif))
        mirrored = orientation in _MIRRORED
        return PhotoFile(path, content_hash(path), width, height, turns, mirrored, taken_at)


def read_pixels(path: Path) -> NDArray:
    """The photo as displayed: (height, width, 3) uint8 RGB."""
    with _opened(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith("I"):  # convert() would clip 16-bit grey to white
            return np.repeat((np.asarray(image) >> 8).astype(np.uint8)[..., None], 3, axis=2)
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as image:
            yield image
    except UnidentifiedImageError as error:
        raise InputError(
            f"{path} is corrupt, or not in a known image format. "
            "Copy it again, or convert it to JPEG."
        ) from error
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path} cannot be read: {cause}. Copy it again, or remove it.") from error


def _taken_at(tags: dict) -> datetime | None:
    def text(tag: int) -> str:
        return str(tags.get(tag, "")).strip("\0 ")

    try:
        fields = re.findall(r"\d+", text(ExifTags.Base.DateTimeOriginal))
        year, month, day, hour, minute, second = map(int, fields[:6])
        time = datetime(year, month, day, hour, minute, second)
    except ValueError:  # absent, or zeros from a camera whose clock was never set
        return None
    if (fraction := text(ExifTags.Base.SubsecTimeOriginal)).isdecimal():
        time += timedelta(seconds=float(f"0.{fraction}"))
    with suppress(ValueError):
        offset = datetime.strptime(text(ExifTags.Base.OffsetTimeOriginal), "%z")
        time = time.replace(tzinfo=offset.tzinfo)
    return time


# Cameras write slightly broken EXIF all the time, and the user can do nothing about it.
warnings.filterwarnings("ignore", category=UserWarning, module="PIL.TiffImagePlugin")
