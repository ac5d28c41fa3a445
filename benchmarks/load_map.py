"""Times `nyc3dgeo load roadbed` on a generated city, whole and with --bbox.

python -m benchmarks.load_map [--polygons 100000] [--formats shp,gpkg,geojson,csv]
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import geopandas
import numpy as np
import shapely
from numpy.typing import NDArray

from nyc3dgeo.geometry.vehicle import turn

_DB = "benchmark_load_map"
_BLOCK_M = np.array([250.0, 80.0])
_MIDTOWN = np.array([301_200.0, 64_600.0])
_BBOX = "-73.995,40.742,-73.975,40.756"
_BATCH = 30_000
_COMMAND = [sys.executable, "-m", "nyc3dgeo"]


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


def _time_load(path: Path, *options: str) -> str:
    subprocess.run([*_COMMAND, "init", "--db", _DB], check=True, capture_output=True)
    try:
        start = time.perf_counter()
        load = subprocess.Popen([*_COMMAND, "load", "roadbed", path, "--db", _DB, *options])
        _, status, usage = os.wait4(load.pid, 0)
        elapsed_s = time.perf_counter() - start
    finally:
        subprocess.run([*_COMMAND, "db", "drop", _DB, "--yes"], check=True, capture_output=True)
    if status:
        sys.exit("The load failed.")
    peak_mb = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    cpu_s = usage.ru_utime + usage.ru_stime
    return f"{elapsed_s:.1f} s; outside the database {cpu_s:.1f} s of CPU and {peak_mb:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--polygons", type=int, default=100_000)
    parser.add_argument("--formats", default="shp,gpkg,geojson,csv")
    arguments = parser.parse_args()
    for suffix in arguments.formats.split(","):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / f"roadbed.{suffix}"
            # A child inherits its parent's peak memory, so the parent stays small.
            with ProcessPoolExecutor(1) as writer:
                writer.submit(write_roadbed, path, arguments.polygons).result()
            print(f"{suffix}, {path.stat().st_size / 1e6:.0f} MB: {_time_load(path)}")
            print(f"{suffix} with --bbox: {_time_load(path, '--bbox', _BBOX)}", flush=True)


if __name__ == "__main__":
    main()
