"""The accuracy table: the fit beside its baselines, on the same detections.

Usage: python -m benchmarks.accuracy DATA   (a folder with scenes/, cameras/ and meshes/)
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import psycopg

from benchmarks.foreign_street import VIEWS, write_foreign_street
from benchmarks.scenes import each_scene
from nyc3dgeo.cli.options import Format
from nyc3dgeo.cli.printing import print_rows
from nyc3dgeo.evaluate.metrics import figures
from nyc3dgeo.evaluate.protocol import MIN_IOU, Predictions, Truth
from nyc3dgeo.geometry.boxes import iou
from nyc3dgeo.pipeline.evaluate import ablations, labelled_photos, read_predictions, read_truth
from nyc3dgeo.pipeline.stored import read_photos
from nyc3dgeo.place import CONFIDENT

WORK = Path("out/benchmarks")
KARLSRUHE = ("karlsruhe-0001", "karlsruhe-0005", "karlsruhe-0013")
FARTHEST_M = 200.0  # for a box whose bottom is on or above the horizon
SMALLEST_PX = 12
# These frames have no calibration. This is any traffic camera, with doubts to match.
ANY_TRAFFIC_CAMERA = """\
lon,lat,height_above_ground_m,height_accuracy_m,heading_deg,pitch_deg,tilt_accuracy_deg,focal_px
-73.98,40.75,8,3,0,-20,10,400
"""

Measured = tuple[Truth, dict[str, Predictions]]


def scene_for(name: str, **tables: dict[str, object]) -> Path:
    (WORK / name).mkdir(parents=True, exist_ok=True)
    lines = [
        line
        for kind, options in tables.items()
        for line in (f"[{kind}]", *(f"{k} = {json.dumps(str(v))}" for k, v in options.items()))
    ]
    (WORK / name / "scene.toml").write_text("\n".join(lines))
    return WORK / name


def pole_scene(data: Path) -> Path:
    folder = data / "cameras/roadside-rope3d"
    (WORK / "rope3d/labels").mkdir(parents=True, exist_ok=True)
    (WORK / "rope3d/labels/photo.txt").write_bytes((folder / "label.txt").read_bytes())
    photos = {"path": folder, "cameras": folder / "calib.txt", "origin": "116.5,39.8,90"}
    return scene_for("rope3d", photos=photos, labels={"path": "labels"})


def small_frames_scene(data: Path) -> Path:
    folder = data / "cameras/nyc-dot"
    photos = {"path": folder / "images", "cameras": "camera.csv"}
    labels = {"path": folder / "labels", "classes": "ups=truck"}
    scene = scene_for("nyc-dot", photos=photos, labels=labels)
    (scene / "camera.csv").write_text(ANY_TRAFFIC_CAMERA)
    return scene


def box_bottoms(conn: psycopg.Connection, found: Predictions) -> Predictions:
    """The middle of each box's bottom edge, dropped on the level ground under the camera."""
    photos = read_photos(conn, np.unique(found.photo_id).tolist())
    xy = np.empty_like(found.xy)
    for photo_id, camera, ground_m in zip(
        photos.ids, photos.cameras, photos.ground_at_camera_m, strict=True
    ):
        own = found.photo_id == photo_id
        rays = camera.rays(found.box[own] @ [[0.5, 0], [0, 0], [0.5, 0], [0, 1]])
        nearness = np.maximum(rays[:, 2] / (ground_m - camera.position[2]), 1 / FARTHEST_M)
        xy[own] = camera.position[:2] + rays[:, :2] / nearness[:, None]
    return replace(found, xy=xy)


def measure(conn: psycopg.Connection) -> Measured:
    photo_ids = labelled_photos(conn)
    rankings = ablations(conn, photo_ids)
    rankings["bottom"] = box_bottoms(conn, rankings["fit"])
    return read_truth(conn, photo_ids), rankings


def pooled(scenes: list[Measured]) -> Measured:
    def apart(rows: Truth | Predictions, index: int) -> Truth | Predictions:
        rows = replace(rows, photo_id=rows.photo_id * len(scenes) + index)
        return replace(rows, track=rows.track + f" of {index}") if isinstance(rows, Truth) else rows

    truth = Truth.joined([apart(_tracked(t), index) for index, (t, _) in enumerate(scenes)])
    return truth, {
        name: Predictions.joined([apart(found[name], i) for i, (_, found) in enumerate(scenes)])
        for name in scenes[0][1]
    }


def _tracked(truth: Truth) -> Truth:
    return replace(truth, track=truth.track.astype(str).astype(object))


def table_row(name: str, truth: Truth, rankings: dict[str, Predictions]) -> dict[str, str]:
    by = {method: figures(found, truth) for method, found in rankings.items()}
    fit, paper = by["fit"], by["all cues (paper)"]
    errors = "{position_mean_m:.2f} / {position_median_m:.2f}"
    return {
        "scene": name,
        "labels": str(fit["labels"]),
        "box bottom": errors.format(**by["bottom"]),
        "paper": errors.format(**paper),
        "fit": errors.format(**fit),
        "per vehicle": f"{fit['position_per_vehicle_m']:.2f}",
        "AP visual": f"{by['visual only']['ap']:.3f}",
        "AP paper": f"{paper['ap']:.3f}",
        "AP fit": f"{fit['ap']:.3f}",
        "AOS/AP": f"{fit['aos'] / fit['ap']:.3f}",
        "flips": f"{fit['flips']:.1%}",
        "in error_m": f"{fit['inside_error_m']:.0%}",
    }


def found_in_small_frames(conn: psycopg.Connection) -> tuple[int, float, float]:
    """How many labels there are, and the shares with a confident sighting and with any."""
    photo_ids = labelled_photos(conn)
    truth, found = read_truth(conn, photo_ids), read_predictions(conn, photo_ids)
    truth = truth.take(~truth.is_ignore & (truth.box[:, 3] - truth.box[:, 1] >= SMALLEST_PX))
    meets = (iou(truth.box, found.box) >= MIN_IOU) & (truth.photo_id[:, None] == found.photo_id)
    confident = (meets & (found.score >= CONFIDENT)).any(axis=1).mean()
    return len(truth), confident, meets.any(axis=1).mean()


def main(data: Path) -> None:
    scenes = [*(data / "scenes" / name for name in (*KARLSRUHE, "palo-alto")), pole_scene(data)]
    for height_m in VIEWS:
        scenes.append(WORK / f"foreign-{height_m:g}m")
        if not (scenes[-1] / "scene.toml").exists():
            write_foreign_street(data / "meshes", scenes[-1], height_m)
    measured = {name: measure(conn) for name, conn in each_scene(scenes)}
    measured = {"Karlsruhe, pooled": pooled([measured[name] for name in KARLSRUHE]), **measured}
    rows = [table_row(name, *each) for name, each in measured.items()]
    print("Position errors are mean / median, in metres.")
    print_rows(list(rows[0]), rows, Format.table)
    for _, conn in each_scene([small_frames_scene(data)]):
        count, confident, at_all = found_in_small_frames(conn)
        print(
            f"\nnyc-dot: of {count} labelled vehicles from {SMALLEST_PX} px tall, "
            f"{confident:.1%} have a confident sighting and {at_all:.1%} have any."
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
