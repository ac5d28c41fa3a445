"""A photo's EXIF and XMP tags, by name."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from PIL import ExifTags, Image, TiffImagePlugin

# GDAL keeps a photo's EXIF as text in this tag when it converts the photo to TIFF.
_GDAL_METADATA = 42112
_GDAL_ITEM = re.compile(r'<Item name="EXIF_(\w+)">([^<]*)<')
# An attribute or an element, in any namespace. Drones' XMP is often not well-formed XML.
_XMP_PROPERTY = re.compile(r"""[<\s][\w-]+:(\w+)(?:=["']|>)([^"'<]+)""")
_DRONE_MAKERS = ("dji", "autel", "parrot", "skydio", "sensefly", "yuneec", "wingtra")
# Decoding all of a phone's tags takes longer than the rest of loading its photo.
_EXIF_TAGS = (
    *("DateTimeOriginal", "SubsecTimeOriginal", "OffsetTimeOriginal", "ExifImageWidth"),
    *("ExifImageHeight", "FocalLength", "FocalLengthIn35mmFilm", "FocalPlaneXResolution"),
    "FocalPlaneResolutionUnit",
)
_GPS_TAGS = (
    *("GPSLongitude", "GPSLongitudeRef", "GPSLatitude", "GPSLatitudeRef", "GPSAltitude"),
    *("GPSAltitudeRef", "GPSImgDirection", "GPSImgDirectionRef", "GPSStatus", "GPSDOP"),
    "GPSHPositioningError",
)
_READ = {
    ExifTags.IFD.Exif: {name: ExifTags.Base[name].value for name in _EXIF_TAGS},
    ExifTags.IFD.GPSInfo: {name: ExifTags.GPS[name].value for name in _GPS_TAGS},
}


@dataclass(frozen=True)
class Tags:
    values: dict[str, Any]

    @classmethod
    def of(cls, image: Image.Image) -> Tags:
        exif, xmp = image.getexif(), image.info.get("xmp")
        values = dict(_XMP_PROPERTY.findall(xmp.decode("latin-1"))) if type(xmp) is bytes else {}
        for name, text in _GDAL_ITEM.findall(str(exif.get(_GDAL_METADATA, ""))):
            values[name] = tuple(re.findall(r"\((.*?)\)", text)) or text
        if ExifTags.Base.Make in exif:
            values["Make"] = exif[ExifTags.Base.Make]
        for group, wanted in _READ.items():
            if isinstance(offset := exif.get(group), int):
                folder = TiffImagePlugin.ImageFileDirectory_v2(exif.head, group=group)
                exif.fp.seek(offset)
                folder.load(exif.fp)
                values |= {name: folder[tag] for name, tag in wanted.items() if tag in folder}
        return cls(values)

    def text(self, name: str) -> str:
        value = self.values.get(name, "")
        value = value[0] if type(value) is tuple and len(value) == 1 else value
        return (value.decode("latin-1") if type(value) is bytes else str(value)).strip("\0 ")

    def numbers(self, name: str) -> list[float]:
        """Empty unless each is finite: an empty GPS fix is written as 0/0."""
        value = self.values.get(name, ())
        try:
            numbers = list(map(float, value if isinstance(value, tuple | bytes) else [value]))
        except ValueError, TypeError, ZeroDivisionError:
            return []
        return numbers if all(map(math.isfinite, numbers)) else []

    def number(self, *names: str) -> float:
        """The first of these tags that the photo has, else NaN."""
        return next((number for name in names for number in self.numbers(name)), math.nan)

    @property
    def is_from_drone(self) -> bool:
        is_drone_maker = self.text("Make").lower().startswith(_DRONE_MAKERS)
        return is_drone_maker or not {"RelativeAltitude", "GimbalYawDegree"}.isdisjoint(self.values)

    def time(self) -> datetime | None:
        """Naive unless the photo gives its offset."""
        try:
            fields = re.findall(r"\d+", self.text("DateTimeOriginal"))
            year, month, day, hour, minute, second = map(int, fields[:6])
            time = datetime(year, month, day, hour, minute, second)
        except ValueError:  # absent, or zeros from a camera whose clock was never set
            return None
        if (fraction := self.text("SubsecTimeOriginal")).isdecimal():
            time += timedelta(seconds=float(f"0.{fraction}"))
        if offset := self.text("OffsetTimeOriginal"):
            with suppress(ValueError):
                time = time.replace(tzinfo=datetime.strptime(offset, "%z").tzinfo)
        return time
