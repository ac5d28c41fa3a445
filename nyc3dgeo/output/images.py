"""Image files that say that `overlay` wrote them, so that it knows what it may replace."""

import json
from contextlib import suppress
from pathlib import Path

from numpy.typing import NDArray
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.photos import opened

SIGNATURE = "nyc3dgeo overlay"
JPEG_SUFFIXES = (".jpg", ".jpeg")


def indexed(codes: NDArray, palette: NDArray) -> Image.Image:
    """A viewer shows its colours, and a program reads its codes."""
    image = Image.fromarray(codes)
    image.putpalette(palette.tobytes().ljust(768, b"\0"))
    return image


def save(path: Path, content: Image.Image | dict) -> None:
    if isinstance(content, dict):
        path.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", "utf-8")
    elif path.suffix.lower() in JPEG_SUFFIXES:
        content.save(path, quality=92, subsampling=0, comment=SIGNATURE)
    else:
        notes = PngInfo()
        notes.add_text("comment", SIGNATURE)
        content.save(path, pnginfo=notes, compress_level=3)


def is_our_image(path: Path) -> bool:
    with suppress(InputError), opened(path) as image:
        return image.info.get("comment") in (SIGNATURE, SIGNATURE.encode())
    return False
