"""The data sets in a download: one file, or those inside a folder or a zip."""

import glob
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.files import require

TABLE_SUFFIXES = (".csv", ".tsv")
TEXT_SUFFIXES = (".geojson", ".json", *TABLE_SUFFIXES)
PARQUET_SUFFIXES = (".parquet", ".geoparquet")
VECTOR_SUFFIXES = (*TEXT_SUFFIXES, *PARQUET_SUFFIXES, ".shp", ".gdb", ".gpkg", ".fgb")
RASTER_SUFFIXES = (".tif", ".tiff", ".img", ".asc", ".hgt")
CLOUD_SUFFIXES = (".las", ".laz")
OSM_SUFFIXES = (".osm", ".pbf")
_COMMANDS = {
    **dict.fromkeys((*RASTER_SUFFIXES, *CLOUD_SUFFIXES), "elevation"),
    **dict.fromkeys(OSM_SUFFIXES, "osm"),
}
# Files that lie beside a data set, and are as likely to be picked.
_SIDECARS = (".dbf", ".shx", ".prj", ".cpg", ".tfw", ".xml", ".ovr")


@dataclass(frozen=True)
class Dataset:
    path: Path
    zipped: str | None = None  # its name inside the zip at `path`

    @property
    def name(self) -> PurePosixPath:
        return PurePosixPath(PurePosixPath(self.zipped or self.path).name)

    @property
    def suffix(self) -> str:
        return self.name.suffix.lower()

    @property
    def gdal_path(self) -> str:
        path = self.path.resolve()
        return f"/vsizip/{{{path}}}/{self.zipped}" if self.zipped else str(path)

    def open(self) -> IO[bytes]:
        return zipfile.ZipFile(self.path).open(self.zipped) if self.zipped else self.path.open("rb")

    def __str__(self) -> str:
        return f"{self.zipped} in {self.path}" if self.zipped else str(self.path)


def datasets_in(path: Path, suffixes: Collection[str]) -> list[Dataset]:
    """Those with one of `suffixes`. A file named outright is taken whatever its suffix."""
    require(path)
    suffix = path.suffix.lower()
    if suffix in _COMMANDS and suffix not in suffixes:
        raise InputError(f"{path} is another kind of file. Use `load {_COMMANDS[suffix]}`.")
    if suffix in _SIDECARS:
        stem = glob.escape(path.name.partition(".")[0])
        for main in sorted(path.parent.glob(f"{stem}.*")):
            if main.suffix.lower() in (".shp", *RASTER_SUFFIXES):
                raise InputError(f"{path} only accompanies a data set. Give {main}.")
    if suffix == ".zip" and path.is_file():
        names = _zipped_names(path)
        found = [Dataset(path, name) for name in sorted(set(_with_suffix(names, suffixes)))]
        if not found and "a00000001.gdbtable" in names:
            raise InputError(f"{path} holds a geodatabase's files. Unzip it to a folder X.gdb.")
    elif path.is_dir() and suffix != ".gdb":
        names = [file.relative_to(path).as_posix() for file in path.rglob("*")]
        found = [Dataset(path / name) for name in sorted(set(_with_suffix(names, suffixes)))]
    else:
        return [Dataset(path)]
    if not found:
        raise InputError(f"{path} holds no file ending in {', '.join(suffixes)}. Give another.")
    return found


def _zipped_names(path: Path) -> list[str]:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.namelist()
    except zipfile.BadZipFile:
        raise InputError(f"{path} is not a whole zip file. Download it again.") from None


def _with_suffix(names: list[str], suffixes: Collection[str]) -> Iterator[str]:
    """A geodatabase is a folder, which a zip need not list apart from its files."""
    for name in map(PurePosixPath, names):
        if not any(part.startswith((".", "__MACOSX")) for part in name.parts):
            yield from (str(p) for p in (name, name.parent) if p.suffix.lower() in suffixes)
