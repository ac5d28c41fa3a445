"""Write the demo as a folder of ordinary input files."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import repeat
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import ExifTags, Image
from threadpoolctl import threadpool_limits

from nyc3dgeo import progress
from nyc3dgeo.demo.backdrop import Backdrop, Street
from nyc3dgeo.demo.fleet import Fleet
from nyc3dgeo.demo.labels import label_rows
from nyc3dgeo.demo.layout import Site
from nyc3dgeo.demo.map_files import write_map
from nyc3dgeo.demo.photo import CAPTION, take_photo
from nyc3dgeo.demo.stations import PHOTO_TIMES_S, START, STATIONS, TIMEZONE, Station

TITLE = "A synthetic Manhattan crossing"

_THREADS = 2  # each needs hundreds of megabytes


def write_scene(
    folder: Path,
    stations: Sequence[Station] = STATIONS,
    times_s: Sequence[int] = PHOTO_TIMES_S,
    fleet_at: Callable[[float], Fleet] = Fleet,
) -> Path:
    """Write the map, a photo from each station at each time, and their cameras and labels.

    Returns the scene file. Files of the same names are replaced.
    """
    site = Site()
    (folder / "photos").mkdir(parents=True, exist_ok=True)
    cameras, labels = [], []
    # On these thin matrices BLAS's own threads only spin, and double the time.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(_THREADS) as pool:
        map_paths = pool.submit(write_map, folder / "map", Site())
        street = Street()
        views = pool.map(street.backdrop, [station.camera for station in stations])
        backdrops = list(progress.track(views, "Rendering the street", len(stations)))

        def shoot(station: Station, backdrop: Backdrop, fleet: Fleet) -> tuple[str, dict]:
            photo = take_photo(street, backdrop, fleet)
            name = f"{station.name}_{fleet.time_s:04.0f}.jpg"
            _save(photo.image, folder / "photos" / name, fleet.time_s)
            return name, photo.visible_px

        for fleet in progress.track(pool.map(fleet_at, times_s), "Rendering traffic", len(times_s)):
            shots = pool.map(shoot, stations, backdrops, repeat(fleet))
            for station, (name, visible_px) in zip(stations, shots, strict=True):
                cameras.append({"photo": name, **camera_row(site, station)})
                rows = label_rows(site, station.camera, fleet.vehicles, visible_px)
                labels += [{"photo": name, **row} for row in rows]

    for name, table in (("cameras.csv", cameras), ("labels.csv", labels)):
        pd.DataFrame(table).sort_values("photo", kind="stable").to_csv(folder / name, index=False)
    photos = '[photos]\npath = "photos"\ncameras = "cameras.csv"\n'
    return write_scene_file(folder, photos, {**map_paths.result(), "labels": folder / "labels.csv"})


def _save(image: Image.Image, path: Path, time_s: float) -> None:
    exif = Image.Exif()
    exif[ExifTags.Base.ImageDescription] = CAPTION
    taken = START + timedelta(seconds=time_s)
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{taken:%Y:%m:%d %H:%M:%S}"
    image.save(path, quality=92, subsampling=0, exif=exif)


def camera_row(site: Site, station: Station) -> dict[str, object]:
    lon, lat = site.to_lonlat(station.xy)
    yaw = np.radians(90 - station.bearing_deg)
    return {
        "lon": round(lon, 8),
        "lat": round(lat, 8),
        "height_above_ground_m": station.height_above_ground_m,
        "heading_deg": np.round(site.heading_deg(station.xy, yaw), 3),
        "pitch_deg": station.pitch_deg,
        "roll_deg": station.roll_deg,
        "focal_px": station.focal_px,
    }


def write_scene_file(folder: Path, pictures_table: str, paths: dict[str, Path]) -> Path:
    tables = [
        f'title = "{TITLE}"\ntimezone = "{TIMEZONE}"\n',
        pictures_table,
        *(
            f'[{kind}]\npath = "{path.relative_to(folder).as_posix()}"\n'
            for kind, path in paths.items()
        ),
    ]
    scene_file = folder / "scene.toml"
    scene_file.write_text("\n".join(tables), encoding="utf-8")
    return scene_file
