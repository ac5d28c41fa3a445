"""Times `load roadbed` on a generated city, beside GeoPandas' read_file and to_postgis.

Both reproject, store and index the polygons. Ours also repairs them and derives the road surface.
Each runs in a new process, whose start is timed too. It reads /proc, so it needs Linux.

Usage: python -m benchmarks.load_map [--polygons 100000] [--formats shp,gpkg,geojson,csv] [--alone]
"""

import argparse
import math
import os
import re
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import geopandas
import numpy as np
import psycopg
import shapely
import sqlalchemy
from numpy.typing import NDArray

from benchmarks.scenes import machine
from nyc3dgeo.cli.options import Format
from nyc3dgeo.cli.printing import print_rows
from nyc3dgeo.db.catalogue import drop_database
from nyc3dgeo.db.connection import open_database
from nyc3dgeo.geometry.vehicle import turn
from nyc3dgeo.load.maps.options import Bounds, VectorSource
from nyc3dgeo.pipeline.load import load_source

Loader = Callable[[psycopg.Connection, Path, Bounds | None], int]

_DB = "benchmark_load_map"
_BLOCK_M = np.array([250.0, 80.0])
_MIDTOWN = np.array([301_200.0, 64_600.0])
_BBOX = (-73.995, 40.742, -73.975, 40.756)
_BATCH = 30_000


def _one_crossing() -> NDArray:
    """An intersection and two stretches, of 90 vertices on average like the city's own."""
    block = shapely.box(10, 5, 240, 75).buffer(-4).buffer(4, quad_segs=32)
    blocks = [
        shapely.transform(block, lambda xy, step=step: xy - step * _BLOCK_M)
        for step in ((0, 0), (0, 1), (1, 0), (1, 1))
    ]
    pieces = shapely.box([-12, 12, -20], [-7, -20, 7], [12, 238, 20], [7, 20, 73])
    paved = shapely.difference(pieces, shapely.union_all(blocks))
    return shapely.segmentize(paved, 4.5)


def write_roadbed(path: Path, n_polygons: int) -> None:
    crossing = _one_crossing()
    across = math.ceil(math.sqrt(n_polygons / 3 * _BLOCK_M[1] / _BLOCK_M[0]))
    middle = np.array([across, n_polygons / 3 / across]) // 2
    for start in range(0, n_polygons, _BATCH):
        block, piece = np.divmod(np.arange(start, min(start + _BATCH, n_polygons)), 3)
        xy, owner = shapely.get_coordinates(crossing[piece], return_index=True)
        xy += ((np.transpose([block % across, block // across]) - middle) * _BLOCK_M)[owner]
        xy += 0.3 * np.sin(xy[:, ::-1] / 37)  # no curb is straight
        shapes = shapely.set_coordinates(crossing[piece], turn(xy, np.radians(-29)) + _MIDTOWN)
        columns = {"feat_code": 3500, "sub_code": np.where(piece == 0, 350010, 350000)}
        frame = geopandas.GeoDataFrame(columns, geometry=shapes, crs=32118)
        frame = frame.to_crs(2263 if path.suffix in (".shp", ".gpkg") else 4326)
        if path.suffix == ".csv":
            table = frame.rename_geometry("the_geom").to_wkt(rounding_precision=-1)
            table.to_csv(path, mode="a", header=not start, index=False)
        elif path.suffix == ".geojson":
            with path.open("a") as file:
                file.write("," if start else '{"type": "FeatureCollection", "features": [')
                file.write(frame.to_json(drop_id=True).partition("[")[2].removesuffix("]}"))
                file.write("]}" if start + _BATCH >= n_polygons else "")
        else:
            frame.to_file(path, mode="a" if start else "w")


def _ours(conn: psycopg.Connection, path: Path, bbox: Bounds | None) -> int:
    return load_source(conn, "roadbed", VectorSource(path=path, bbox=bbox)).count


def _geopandas(conn: psycopg.Connection, path: Path, bbox: Bounds | None) -> int:
    within = bbox and geopandas.GeoSeries([shapely.box(*bbox)], crs=4326)
    if path.suffix == ".csv":
        options = {"GEOM_POSSIBLE_NAMES": "the_geom", "KEEP_GEOM_COLUMNS": "NO"}
        frame = geopandas.read_file(path, bbox=bbox, **options).set_crs(4326)
    else:
        frame = geopandas.read_file(path, bbox=within)
    engine = sqlalchemy.create_engine("postgresql+psycopg://", creator=lambda: conn)
    frame.to_crs(32118).to_postgis("plain_roadbed", engine)
    return len(frame)


def _usage(pid: int) -> tuple[float, int]:
    """A process's CPU seconds, and its peak memory in MB."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    (peak_kb,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return round(sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), 1), int(peak_kb) // 1000


def _load(loader: Loader, path: Path, bbox: Bounds | None) -> dict[str, object]:
    with open_database(_DB) as conn:
        count = loader(conn, path, bbox)
        cpu_s, peak_mb = _usage(os.getpid())
        server_cpu_s, server_mb = _usage(conn.info.backend_pid)
    return {
        "polygons": count,
        "cpu_s": cpu_s,
        "server_cpu_s": server_cpu_s,
        "peak_mb": peak_mb,
        "server_peak_mb": server_mb,
    }


def _measure(loader: Loader, path: Path, bbox: Bounds | None) -> dict[str, object]:
    with open_database(_DB, create=True):
        pass
    try:
        start = time.perf_counter()
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            used = process.submit(_load, loader, path, bbox).result()
            elapsed_s = round(time.perf_counter() - start, 1)
    finally:
        drop_database(_DB)
    file = f"{path.suffix[1:]}, {path.stat().st_size / 1e6:.0f} MB{', --bbox' * bool(bbox)}"
    return {"file": file, "loader": loader.__name__[1:], "time_s": elapsed_s} | used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--polygons", type=int, default=100_000)
    parser.add_argument("--formats", default="shp,gpkg,geojson,csv")
    parser.add_argument("--alone", action="store_true", help="GeoPandas takes 23 kB a polygon")
    arguments = parser.parse_args()
    loaders = [_ours] if arguments.alone else [_ours, _geopandas]
    rows = []
    for suffix in arguments.formats.split(","):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / f"roadbed.{suffix}"
            write_roadbed(path, arguments.polygons)
            rows += [_measure(loader, path, bbox) for bbox in (None, _BBOX) for loader in loaders]
    print(f"On {machine()}")
    print_rows(list(rows[0]), rows, Format.table)


if __name__ == "__main__":
    main()
