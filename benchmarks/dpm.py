"""The part model: the paper's Table 1 and Figure 5 beside the neural detector, and its speed.

Usage: python -m benchmarks.dpm DATA   (a folder with scenes/, crops/ and cameras/)
It trains three models into out/benchmarks/dpm. Delete that folder to train them again.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import psycopg
from threadpoolctl import threadpool_limits

from benchmarks import dpm_scipy
from benchmarks.accuracy import WORK, Measured, pooled
from benchmarks.scenes import machine, scratch_database, timed
from nyc3dgeo.cli.options import Format
from nyc3dgeo.cli.printing import print_rows
from nyc3dgeo.db.connection import open_database
from nyc3dgeo.detect import DEFAULT_DETECTOR
from nyc3dgeo.detect.dpm import SHIPPED, model_file
from nyc3dgeo.detect.dpm.detector import GroundSearch, PartDetector
from nyc3dgeo.detect.dpm.level import Level
from nyc3dgeo.detect.dpm.model import Model
from nyc3dgeo.detect.dpm.pyramid import regions
from nyc3dgeo.detect.models import Models
from nyc3dgeo.detect.windows import Outlook
from nyc3dgeo.evaluate.metrics import curves, figures
from nyc3dgeo.load.photos import read_pixels
from nyc3dgeo.load.scene import read_scene, scene_file
from nyc3dgeo.pipeline.detect import detect_photos
from nyc3dgeo.pipeline.evaluate import ablations, labelled_photos, read_truth
from nyc3dgeo.pipeline.load import load_scene
from nyc3dgeo.pipeline.outlooks import read_outlooks

# Its map lacks the road that the camera is on, so it could not test geography.
TRAINING_SCENE = "karlsruhe-0013"
LEFT_OUT, ELSEWHERE = ("karlsruhe-0001", "karlsruhe-0005"), "palo-alto"
CROPS = ("epfl", "kitti", "stanford")
NEGATIVES = ("lund", "nyc-dot/images", "berlin-opensfm/images")
RECIPES = {
    "unsupervised": ["--unsupervised"],
    "LSVM": ["--loss", "lsvm"],
    "WL-SSVM": ["--loss", "wl-ssvm"],
}
RECALLS = np.array([0.2, 0.4, 0.6, 0.7, 0.8, 0.9])
EVERYWHERE = "everywhere"


class SearchesEverywhere(PartDetector):
    def plan(self, outlook: Outlook, *, briskly: bool = False) -> GroundSearch:
        return replace(super().plan(outlook), outlook=None)


@contextmanager
def loaded(data: Path, scene: str) -> Iterator[psycopg.Connection]:
    path = scene_file(data / "scenes" / scene)
    with scratch_database() as db, open_database(db, write=True, create=True) as conn:
        load_scene(conn, path, read_scene(path))
        yield conn


def trained(data: Path, name: str) -> tuple[Path, dict[str, float]]:
    """The model's file, and what the whole command took."""
    out = WORK / "dpm" / f"{name}.npz"
    if not (record := out.with_suffix(".json")).exists():
        sources = [data / "crops" / each for each in CROPS]
        sources += [f"--negatives={data / 'cameras' / each}" for each in NEGATIVES]
        with loaded(data, TRAINING_SCENE) as conn:
            options = *RECIPES[name], "--db", conn.info.dbname, "--out", out
            took = timed("nyc3dgeo", "train", "dpm", *sources, *options)
        record.write_text(json.dumps(asdict(took)))
    return out, json.loads(record.read_text())


def measure(data: Path, scene: str, detector: str) -> Measured:
    models = Models(SHIPPED if detector == EVERYWHERE else detector)
    if detector == EVERYWHERE:
        everywhere = SearchesEverywhere(Model.read(model_file(SHIPPED)))
        models.detector = lambda: everywhere
    with loaded(data, scene) as conn:
        detect_photos(conn, models)
        photo_ids = labelled_photos(conn)
        return read_truth(conn, photo_ids), ablations(conn, photo_ids)


def by_scene(data: Path, detector: str, others: tuple[str, ...] = ()) -> dict[str, Measured]:
    found = {scene: measure(data, scene, detector) for scene in (*LEFT_OUT, ELSEWHERE, *others)}
    return {"Karlsruhe": pooled([found[scene] for scene in LEFT_OUT]), **found}


def ap_aos(measured: Measured, cue: str = "visual only", *, has_views: bool = True) -> str:
    truth, rankings = measured
    result = figures(rankings[cue], truth)
    return f"{result['ap']:.3f}" + f" / {result['aos']:.3f}" * has_views


def table(title: str, rows: list[dict[str, str]]) -> None:
    print(f"\n{title}")
    print_rows(list(rows[0]), rows, Format.table)
    sys.stdout.flush()


def print_table_1(data: Path, neural: dict[str, Measured]) -> None:
    def row(name: str, found: dict[str, Measured], training: str) -> dict[str, str]:
        has_views = name != "unsupervised"
        scores = {s: ap_aos(found[s], has_views=has_views) for s in ("Karlsruhe", ELSEWHERE)}
        return {"model": name, **scores, "training": training}

    rows = []
    for name in RECIPES:
        file, took = trained(data, name)
        training = f"{took['wall_s'] / 60:.1f} min, {took['peak_mb'] / 1024:.1f} GB"
        rows.append(row(name, by_scene(data, str(file)), training))
    table("Table 1: AP / AOS by the visual score", [*rows, row("neural", neural, "")])


def print_figure_5(name: str, found: dict[str, Measured]) -> None:
    truth, rankings = found["Karlsruhe"]
    rows = [{"cue": c} | {scene: ap_aos(found[scene], c) for scene in found} for c in rankings]
    table(f"{name}: AP / AOS for each cue", rows)
    rows = []
    for cue, ranking in rankings.items():
        points = zip(RECALLS, *curves(ranking, truth, RECALLS), strict=True)
        rows.append({"cue": cue} | {f"{r}": f"{p:.2f} / {s:.2f}" for r, p, s in points})
    table(f"{name}, Figure 5: precision / orientation similarity at each recall", rows)


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def print_speed(data: Path, shipped: dict[str, Measured]) -> None:
    detector, everywhere, rows = Models(SHIPPED).detector(), by_scene(data, EVERYWHERE), []
    times_s = {}
    for scene in (*LEFT_OUT, ELSEWHERE):
        with loaded(data, scene) as conn:
            photos, outlooks = read_outlooks(conn, labelled_photos(conn)[::2])
        images = [read_pixels(Path(path)) for path in photos.columns["path"]]
        detector.detect(images[0])
        times_s[scene] = [
            [seconds(detector.detect, image, each) for each in (None, detector.plan(outlook))]
            for image, outlook in zip(images, outlooks, strict=True)
        ]
        if scene == LEFT_OUT[0]:
            scipy_s = [scipy_seconds(detector.model, image) for image in images[:3]]
    times_s = {"Karlsruhe": np.concatenate([times_s[scene] for scene in LEFT_OUT]), **times_s}
    for scene, each in times_s.items():
        whole_s, limited_s = np.mean(each, axis=0)
        rows.append(
            {
                "scene": scene,
                "everywhere": f"{whole_s:.3f} s",
                "where one fits": f"{limited_s:.3f} s",
                "gain": f"{whole_s / limited_s:.2f}x",
            }
            | {
                f"AP, {cue}": " -> ".join(
                    ap_aos(found[scene], cue, has_views=False) for found in (everywhere, shipped)
                )
                for cue in ("visual only", "fit")
            }
        )
    table(f"A photo's search, on {machine()}", rows)
    times = np.mean(scipy_s) / np.mean(times_s["Karlsruhe"], axis=0)[0]
    print(f"SciPy takes {np.mean(scipy_s):.1f} s to search everywhere: {times:.0f} times as long.")


def scipy_seconds(model: Model, image: np.ndarray) -> float:
    """And it checks that the sums are the same."""
    theirs = []
    with threadpool_limits(1, "blas"):
        taken_s = seconds(lambda: theirs.extend(dpm_scipy.scores(model, image)))
    for region, by_component in zip(regions(*image.shape[1::-1]), theirs, strict=True):
        ours = Level(model, image, region).scores
        for own, scores in enumerate(by_component):
            np.testing.assert_allclose(ours[:, : scores.shape[1], own], scores, atol=1e-3)
    return taken_s


def main(data: Path) -> None:
    shipped = by_scene(data, SHIPPED, (TRAINING_SCENE,))
    print_figure_5("The shipped part model", shipped)
    print_speed(data, shipped)
    neural = by_scene(data, DEFAULT_DETECTOR)
    print_figure_5("The neural detector", neural)
    print_table_1(data, neural)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
