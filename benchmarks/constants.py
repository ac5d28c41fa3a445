"""Tests placement's constants leave-one-scene-out.

For each constant and scene, the value that does best on the other scenes is tried on that one.

Usage: python -m benchmarks.constants SCENE...
"""

import sys
from pathlib import Path
from pkgutil import resolve_name
from unittest.mock import patch

import numpy as np
import psycopg

from benchmarks.scenes import each_scene
from nyc3dgeo.cli.options import Format
from nyc3dgeo.cli.printing import print_rows
from nyc3dgeo.pipeline.evaluate import evaluate
from nyc3dgeo.pipeline.place import place_photos

CONSTANTS = (
    "ground.RASTER_SIGMA_M",
    "ground.UNKNOWN_GRADE",
    "edges.BOX_SIGMA",
    "edges.HIDDEN_SIGMA",
    "edges.REACH_TRUST",
    "candidates.SCALE_SIGMA",
    "candidates.FLEET_LEANING",
    "feedback.SHARED_SIZE_SIGMA",
)
FACTORS = np.array([0.5, 1, 2])


def error_m(conn: psycopg.Connection, constant: str, factor: float) -> float:
    name = f"nyc3dgeo.place.{constant}"
    with patch(name, resolve_name(name) * factor):
        place_photos(conn, again=True)
    return evaluate(conn)["position_mean_m"]


def main(scenes: list[Path]) -> None:
    errors_m = np.array(
        [
            [[error_m(conn, constant, factor) for factor in FACTORS] for constant in CONSTANTS]
            for _, conn in each_scene(scenes)
        ]
    )
    chosen = (errors_m.sum(axis=0) - errors_m).argmin(axis=2)
    left_out_m = np.take_along_axis(errors_m, chosen[..., None], axis=2)[..., 0]
    rows = [
        {
            "constant": constant,
            **{
                f"x{factor:g}": f"{mean_m:.2f}"
                for factor, mean_m in zip(FACTORS, errors_m[:, index].mean(axis=0), strict=True)
            },
            "left out": f"{left_out_m[:, index].mean():.2f}",
        }
        for index, constant in enumerate(CONSTANTS)
    ]
    print("Mean position error in metres, each scene weighing the same.")
    print_rows(list(rows[0]), rows, Format.table)


if __name__ == "__main__":
    main(list(map(Path, sys.argv[1:])))
