"""What training takes from the database's labels, and the part model from other photos."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import psycopg
from numpy.typing import NDArray

from nyc3dgeo.db.bulk import read_columns
from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.detect.crop_sets import MOST_TRUNCATION, TYPES_BY_CLASS, Crop, surroundings
from nyc3dgeo.detect.detector import Detector, load_detector
from nyc3dgeo.detect.dpm.examples import Backdrop
from nyc3dgeo.detect.dpm.search import in_parallel
from nyc3dgeo.detect.models import once
from nyc3dgeo.detect.pixels import resize
from nyc3dgeo.detect.windows import Search, Window
from nyc3dgeo.errors import InputError
from nyc3dgeo.load.boxes.classes import IGNORE, car_truck_bus
from nyc3dgeo.load.photos import find_photos, read_pixels, read_unchanged_pixels
from nyc3dgeo.pipeline.evaluate import labelled_photos
from nyc3dgeo.pipeline.stored import read_photos
from nyc3dgeo.progress import track

_MOST_PIXELS = 500_000  # of a photo that is searched for background
_MOST_OF_A_SET, _SHORTEST_SIDE_PX = 80, 100
_NO_BOXES = np.empty((0, 4))

type Finder = Callable[[NDArray], NDArray]  # the boxes of a photo's vehicles


@dataclass(frozen=True, eq=False)
class Labelled:
    crops: list[Crop]
    backdrops: list[Backdrop]


def read_labelled(conn: psycopg.Connection) -> Labelled:
    """From the labelled photos, but for those of a test split."""
    labels = read_columns(
        conn,
        """SELECT l.id, photo_id, track, class, ARRAY[x1, y1, x2, y2] AS box, l.heading_deg,
                  occlusion, truncated
           FROM labels l JOIN photo p ON p.id = l.photo_id
           WHERE p.split IS DISTINCT FROM 'test' AND p.id = ANY(%s) ORDER BY photo_id, l.id""",
        [labelled_photos(conn)],
    )
    if not len(labels["id"]):
        raise InputError(
            f"The database {conn.info.dbname} has no labels to learn from. Load some with "
            "`nyc3dgeo load labels`, mark photos as done in `nyc3dgeo serve`, or pick another "
            "database with --db."
        )
    photos, crs = read_photos(conn, np.unique(labels["photo_id"]).tolist()), map_crs(conn)
    is_vehicle = np.array([car_truck_bus(name) is not None for name in labels["class"]])
    searched, found = set(_spread(len(photos.ids))), Labelled([], [])
    for row in track(range(len(photos.ids)), "Cutting out the labelled vehicles"):
        camera, own = photos.cameras[row], labels["photo_id"] == photos.ids[row]
        path, digest, time_s = (
            photos.columns[n][row] for n in ("path", "content_hash", "video_time_s")
        )
        image = read_unchanged_pixels(Path(path), digest, 1, time_s)
        for label in np.flatnonzero(own & is_vehicle):
            box = labels["box"][label].clip(0, np.tile(image.shape[1::-1], 2))
            if (box[2:] - box[:2]).min() < 2:
                continue
            east, north, _ = camera.rays((box[:2] + box[2:]) / 2)
            yaw = crs.yaw(camera.position[:2], labels["heading_deg"][label])
            found.crops.append(
                Crop(
                    *surroundings(image, box),
                    np.degrees(np.arctan2(north, east) + np.pi - yaw) % 360,
                    TYPES_BY_CLASS.get(labels["class"][label], ()),
                    np.full(3, np.nan),
                    labels["track"][label] or f"label {labels['id'][label]}",
                    np.nan_to_num(labels["occlusion"][label]),
                    labels["truncated"][label] > MOST_TRUNCATION,
                )
            )
        if row in searched:
            ignored = labels["box"][own & (labels["class"] == IGNORE)]
            found.backdrops.append(_reduced(image, labels["box"][own & is_vehicle], ignored))
    return found


def read_backdrops(path: Path) -> list[Backdrop]:
    files = list(find_photos(path).values())
    found = [_reduced(read_pixels(files[n]), _NO_BOXES, _NO_BOXES) for n in _spread(len(files))]
    if usable := [each for each in found if min(each.image.shape[:2]) >= _SHORTEST_SIDE_PX]:
        return usable
    raise InputError(
        f"The photos in {path} are too small to search for background. Give whole street photos, "
        f"at least {_SHORTEST_SIDE_PX} px on each side."
    )


def neural_finder() -> Finder:
    return partial(_vehicles_in, once(load_detector))


def with_vehicles_found(backdrops: Sequence[Backdrop], find: Finder) -> list[Backdrop]:
    """Labels leave out the far and the hidden, which must not be learned as background."""
    found = in_parallel(find, [each.image for each in backdrops])
    return [
        replace(each, vehicles=np.concatenate([each.vehicles, boxes]))
        for each, boxes in zip(
            backdrops,
            track(found, "Finding the vehicles in the background", len(backdrops)),
            strict=True,
        )
    ]


def _vehicles_in(detector: Callable[[], Detector], image: NDArray) -> NDArray:
    height, width = image.shape[:2]
    # The detector's own size would be three times the work, for vehicles too small to matter here.
    scale = np.sqrt(_MOST_PIXELS / (width * height))
    window = Window((0, 0, width, height), (round(width * scale), round(height * scale)))
    return detector().detect(image, Search((width, height), window, (), window)).boxes


def _reduced(image: NDArray, vehicles: NDArray, ignored: NDArray) -> Backdrop:
    scale = min(np.sqrt(_MOST_PIXELS / image[..., 0].size), 1)
    size_px = np.rint(np.array(image.shape[1::-1]) * scale).astype(int).tolist()
    return Backdrop(resize(image, *size_px), vehicles * scale, ignored * scale)


def _spread(count: int) -> list[int]:
    return np.linspace(0, count - 1, min(count, _MOST_OF_A_SET)).round().astype(int).tolist()
