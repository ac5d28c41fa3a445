"""Time and peak memory of `load photos` on phone photos that carry their own cameras.

Each photo has a phone's EXIF, with a position and a magnetic heading of its own. The command reads
only the ends of a file, so above 128 kB its size does not matter.

Usage: python -m benchmarks.load_photos [COUNT...] [--kilobytes 20]   (default 10000 100000)
"""

import argparse
import io
import tempfile
import uuid
from pathlib import Path

from PIL import ExifTags, Image

from benchmarks.scenes import machine, timed
from nyc3dgeo.cli.options import Format
from nyc3dgeo.cli.printing import print_rows
from nyc3dgeo.db.catalogue import drop_database
from nyc3dgeo.db.connection import open_database

_EXIF = {
    "DateTimeOriginal": "2025:06:17 15:30:00",
    "OffsetTimeOriginal": "-04:00",
    "FocalLengthIn35mmFilm": 26,
    **dict.fromkeys(("FocalLength", "FNumber", "ExposureTime", "ApertureValue"), 4.2),
    **dict.fromkeys(("ShutterSpeedValue", "BrightnessValue", "ExposureBiasValue"), 1.5),
    **dict.fromkeys(("ColorSpace", "MeteringMode", "Flash", "WhiteBalance", "ExposureMode"), 1),
    **dict.fromkeys(("ISOSpeedRatings", "SensingMethod", "SceneCaptureType", "Sharpness"), 2),
    "MakerNote": bytes(1500),
}


def write_photos(folder: Path, count: int, kilobytes: int) -> None:
    blank = io.BytesIO()
    Image.new("RGB", (640, 480)).save(blank, "JPEG")
    body = blank.getvalue()[2:].ljust(1024 * kilobytes - 2000, b"\0")
    for index in range(count):
        exif = Image.Exif()
        exif[ExifTags.IFD.Exif] = {ExifTags.Base[name]: value for name, value in _EXIF.items()}
        gps = {
            "GPSLatitudeRef": "N",
            "GPSLatitude": (40, 44, index % 400 / 8),
            "GPSLongitudeRef": "W",
            "GPSLongitude": (73, 59, index // 400 / 8),
            "GPSAltitude": 14.5,
            "GPSImgDirectionRef": "M",
            "GPSImgDirection": index % 360,
        }
        exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS[name]: value for name, value in gps.items()}
        tags = exif.tobytes()
        header = b"\xff\xd8\xff\xe1" + (len(tags) + 2).to_bytes(2) + tags
        (folder / f"{index:07}.jpg").write_bytes(header + body)


def measure(count: int, kilobytes: int) -> dict[str, object]:
    db = f"benchmark-{uuid.uuid4().hex[:8]}"
    try:
        with tempfile.TemporaryDirectory() as folder, open_database(db, create=True) as conn:
            write_photos(Path(folder), count, kilobytes)
            timing = timed("nyc3dgeo", "load", "photos", folder, "--db", db)
            ((loaded,),) = conn.execute("SELECT count(*) FROM photos")
            if loaded != count:
                raise SystemExit(f"Only {loaded} of {count} photos loaded.")
    finally:
        drop_database(db)
    return {
        "photos": f"{count:,}",
        "wall_s": round(timing.wall_s, 1),
        "python_cpu_s": round(timing.cpu_s, 1),
        "peak_mb": timing.peak_mb,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[10_000, 100_000])
    parser.add_argument("--kilobytes", type=int, default=20)
    arguments = parser.parse_args()
    rows = [measure(count, arguments.kilobytes) for count in arguments.counts]
    print(f"`load photos` from start to exit, {arguments.kilobytes} kB a photo, on {machine()}")
    print_rows(list(rows[0]), rows, Format.table)


if __name__ == "__main__":
    main()
