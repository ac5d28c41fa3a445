"""`run` replaces only the results that it wrote."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import pyogrio
from pyogrio.errors import DataSourceError

from nyc3dgeo.errors import InputError
from nyc3dgeo.output.export import OUR_LAYER

_MARKS = {
    "sightings.csv": b"id,photo,x1,y1,x2,y2,score,type,lon,lat,",
    "vehicles.csv": b"vehicle_id,type,state,lon,lat,heading_deg,error_m,first_seen,",
    "report.html": b"Made by nyc3dgeo",
}
_END_BYTES = 4096


def refuse_to_replace_others(path: Path, layers: Collection[str]) -> None:
    """`layers` are those that a GeoPackage may get."""
    if not path.is_file() or not path.stat().st_size:
        return
    if path.name in _MARKS:
        with path.open("rb") as file:
            start = file.read(_END_BYTES)
            file.seek(max(path.stat().st_size - _END_BYTES, 0))
            if _MARKS[path.name] not in start + file.read():
                raise InputError(
                    f"{path} exists and `run` did not write it, so it is kept. Move it, or choose "
                    "another --out."
                )
        return
    with suppress(DataSourceError):  # writing it says what is wrong
        for name in pyogrio.list_layers(path)[:, 0]:
            if name.lower() in layers and not _is_ours(path, name):
                raise InputError(
                    f"{path} has a layer {name} that `run` did not write, so it is kept. Rename "
                    "the layer, or choose another --out."
                )


def _is_ours(path: Path, layer: str) -> bool:
    return (pyogrio.read_info(path, layer)["layer_metadata"] or {}).items() >= OUR_LAYER.items()
