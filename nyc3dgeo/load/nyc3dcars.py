"""The NYC3DCars release: four tables of cameras and vehicles, on an Earth-centred world."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray
from pyproj import Transformer

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import Camera, Lens
from nyc3dgeo.geometry.crs import enu_from_geocentric
from nyc3dgeo.load.boxes.model import BOX, FRACTIONS, SIZE, Boxes, Frame
from nyc3dgeo.load.cameras.georeference import centres_of
from nyc3dgeo.load.cameras.heights import EYE_HEIGHT_M, EYE_LEVEL, LOWEST_M
from nyc3dgeo.load.photos import PhotoFile, photo_name
from nyc3dgeo.load.pose import Pose
from nyc3dgeo.load.table import Table, read_table

FOLDER = "nyc3dcars-csv"

# EGM96 at Times Square, which serves the two other Midtown sites too.
_GEOID_M = -32.6
_FOOT_M = 0.3048
# Assumed: the cameras were solved from tourists' photos, and the release states no accuracy.
_ACCURACY_M = 0.5
_ROTATION = [f"r{row}{column}" for row in "123" for column in "123"]
_SHIFT = ["t1", "t2", "t3"]
# Bundler's cameras look down -z with y up.
_TO_OUR_AXES = np.diag([1.0, -1.0, -1.0])
_SPLITS = {"t": "test", "true": "test", "f": "train", "false": "train", "": None}
# A type is named for its body, or for the maker of its mesh.
_TYPES = {name: name for name in ("sedan", "hatchback", "minivan", "suv", "pickup")}
_TYPES |= {"nissan": "sedan", "honda": "hatchback", "mazda": "minivan", "gmc": "suv", "jeep": "suv"}


@dataclass(frozen=True, eq=False)
class Release:
    poses: dict[str, Pose]  # by the photo's file name
    splits: dict[str, str]  # of the photos that were labelled
    vehicles: Boxes


@dataclass(frozen=True)
class _Pinhole:
    """The vehicles were labelled through this lens, so k1 and k2 would move them off."""

    origin: Path
    lens: Lens

    def camera_of(self, photo: PhotoFile, cam_from_enu: NDArray) -> Camera:
        return photo.fitted(Camera(self.lens, np.zeros(3), cam_from_enu), self.origin)


def tables_folder(path: Path) -> Path:
    for folder in (path / FOLDER, path):
        if (folder / "photos.csv").is_file():
            return folder
    raise InputError(
        f"{path} is not a folder with {FOLDER}/photos.csv. Unpack {FOLDER}.tar.gz and the "
        "archives of images into one folder, and give that."
    )


def read_release(folder: Path) -> Release:
    columns = ("id", "filename", "width", "height", "focal", "test", "dataset_id")
    photos = read_table(folder / "photos.csv", (*columns, *_ROTATION, *_SHIFT))
    names = [PurePosixPath(photo_name(name)).name for name in photos.text("filename")]
    splits = _splits(photos)
    # Where two sites share a photo, the row that was labelled wins.
    by_split = sorted(range(len(photos)), key=lambda row: bool(splits[row]))
    row_of = {names[row]: row for row in by_split}
    labelled = {name: row for name, row in row_of.items() if splits[row]}
    poses, ids = _poses(photos, _ground_shifts(folder, photos)), photos.numbers("id", required=True)
    return Release(
        {name: poses[row] for name, row in row_of.items()},
        {name: str(splits[row]) for name, row in labelled.items()},
        _vehicles(folder, {ids[row]: name for name, row in labelled.items()}),
    )


def _splits(photos: Table) -> list[str | None]:
    cells = [cell.lower() for cell in photos.text("test")]
    for row, cell in enumerate(cells):
        if cell not in _SPLITS:
            raise photos.error(row, f"test is {cell!r}. Write t or f, or leave it empty.")
    return [_SPLITS[cell] for cell in cells]


def _ground_shifts(folder: Path, photos: Table) -> NDArray:
    """The Earth-centred step that sets each photo's site on the ground."""
    sites = read_table(folder / "datasets.csv", ("id", *_SHIFT))
    shifts = np.nan_to_num(np.column_stack([sites.numbers(name) for name in _SHIFT]))
    by_site = dict(zip(sites.numbers("id", required=True), shifts, strict=True))
    own = photos.numbers("dataset_id", required=True)
    for row in np.flatnonzero(~np.isin(own, list(by_site))):
        raise photos.error(row, f"{sites.path} has no id {own[row]:g}. Unpack both files again.")
    return np.array([by_site[site] for site in own])


def _poses(photos: Table, shifts: NDArray) -> list[Pose]:
    numbers = np.column_stack([photos.numbers(n, required=True) for n in (*_ROTATION, *_SHIFT)])
    rotations = numbers[:, :9].reshape(-1, 3, 3)
    # lla comes first: a rotation that was rounded moves -Rᵀt by metres, this far from the origin.
    to_earth = Transformer.from_crs(4979, 4978, always_xy=True)
    stated = np.transpose(to_earth.transform(*_places(photos).T.tolist()))
    centres = np.where(np.isfinite(stated), stated, centres_of(rotations, numbers[:, 9:])) + shifts
    x, y, z = centres.T.tolist()
    lon, lat, ellipsoid_m = to_earth.transform(x, y, z, direction="INVERSE")
    cam_from_enu = _TO_OUR_AXES @ rotations @ enu_from_geocentric(lon, lat).mT

    width, height, focal = (
        photos.numbers(name, required=True, low=1) for name in ("width", "height", "focal")
    )
    return [
        Pose(
            lon[row],
            lat[row],
            cam_from_enu[row],
            _Pinhole(photos.path, Lens.centred(int(width[row]), int(height[row]), focal[row])),
            elevation_m=ellipsoid_m[row] - _GEOID_M,
            height_above_ground_m=above_m if above_m > LOWEST_M else EYE_HEIGHT_M,
            height_note=None if above_m > LOWEST_M else EYE_LEVEL,
            position_accuracy_m=_ACCURACY_M,
            height_accuracy_m=_ACCURACY_M,
        )
        for row, above_m in enumerate(photos.numbers("camera_height").tolist())
    ]


def _vehicles(folder: Path, name_by_id: dict[float, str]) -> Boxes:
    """Those of the labelled photos. The table also lists vehicles of photos that were withheld."""
    table = read_table(folder / "vehicles.csv", ("pid", "theta", *BOX, "type_id", "lla"))
    types = read_table(folder / "vehicle_types.csv", ("id", "label"))
    classes = [
        next((ours for word, ours in _TYPES.items() if word in label.lower()), "car")
        for label in types.text("label")
    ]
    sizes = {name: types.numbers(f"tight_{name[:-2]}", low=0) * _FOOT_M for name in SIZE}
    by_type = pd.DataFrame({"class": classes, **sizes}, index=types.numbers("id", required=True))
    lon, lat, ellipsoid_m = _places(table).T
    corners = np.column_stack([table.numbers(name) for name in BOX])
    rows = pd.DataFrame(
        {
            "frame": pd.Index(name_by_id).get_indexer(pd.Index(table.numbers("pid"))),
            "origin": [f"{table.path}, line {line}" for line in table.lines],
            **dict(zip(BOX, corners.clip(0, 1).T, strict=True)),
            "truncated": ((corners < 0) | (corners > 1)).any(axis=1),
            "occlusion": table.numbers("occlusion", low=0, high=4),
            "lon": lon,
            "lat": lat,
            "elevation_m": ellipsoid_m - _GEOID_M,
            "heading_deg": (table.numbers("theta") + 180) % 360,
            "type_id": table.numbers("type_id"),
        }
    ).join(by_type[~by_type.index.duplicated()], on="type_id")
    frames = [Frame((name,), FRACTIONS) for name in name_by_id.values()]
    return Boxes.of(frames, rows[rows.frame >= 0].fillna({"class": "car"}))


def _places(table: Table) -> NDArray:
    """Longitude, latitude and height above the ellipsoid; NaN for what `lla` does not give."""
    cells = np.array([cell or None for cell in table.text("lla")], dtype=object)
    points = shapely.from_wkt(cells, on_invalid="ignore")
    for row in np.flatnonzero(cells.astype(bool) & (shapely.get_type_id(points) != 0)):
        raise table.error(row, f"lla is {cells[row]!r}, not a WKT point. Unpack the file again.")
    return np.column_stack([shapely.get_x(points), shapely.get_y(points), shapely.get_z(points)])
