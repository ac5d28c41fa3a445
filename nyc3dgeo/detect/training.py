"""Train the heads on folders of labelled crops."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.detect import CPU, fitting
from nyc3dgeo.detect.crop_sets import Crop, read_crop_set
from nyc3dgeo.detect.encoder import ENCODER, Encoder
from nyc3dgeo.detect.examples import Sampler, hold_out, plain_views
from nyc3dgeo.detect.heads import SHIPPED_HEADS
from nyc3dgeo.detect.perceptron import Perceptron, read_adapter, read_heads, write_heads
from nyc3dgeo.detect.runtime import n_streams
from nyc3dgeo.detect.tasks import BIN_COUNTS, EDGES
from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.vehicle import AZIMUTHS_DEG, TYPES, angle_between_deg
from nyc3dgeo.output.files import replacing
from nyc3dgeo.progress import say, track
from nyc3dgeo.shapes.designs import DESIGNS
lazy from nyc3dgeo.detect import adapting, checkpoint

_FEWEST_CROPS = 20
_VIEWS_PER_CROP, _MOST_VIEWS = 8, 40_000
_VIEWS_AT_ONCE = 256
_RENDERS_PER_CROP = 0.25


@dataclass(frozen=True)
class SetReport:
    """A folder's figures on its held-out crops. None where unmeasured."""

    folder: str
    n_crops: int
    n_held_out: int
    median_error_deg: float | None = None
    flip_rate: float | None = None
    type_accuracy: float | None = None
    height_error: float | None = None  # the mean, as a share of the height


def train_heads(
    crop_folders: Sequence[Path],
    out: Path,
    adapt_steps: int = 0,
    device: str = CPU,
    labelled: Sequence[Crop] = (),
) -> list[SetReport]:
    """Write heads for `load_heads` to `out`, which changes only if training succeeds.

    Without `adapt_steps` the shipped adapter is kept, and so is a head that has no labels.
    `labelled` are crops from the database.
    """
    sets = _read_sets(crop_folders, labelled)
    if out.is_dir():
        raise InputError(f"{out} is a folder. Give --out a file's name, such as heads.npz.")
    held_out = [hold_out(crops) for crops in sets.values()]
    tests = [list(compress(*pair)) for pair in zip(sets.values(), held_out, strict=True)]
    lessons = [list(compress(c, ~h)) for c, h in zip(sets.values(), held_out, strict=True)]
    with replacing(out) as draft:
        draft.touch()  # a path that cannot be written fails before the training
        if adapt_steps:
            folder = checkpoint.fetch(ENCODER, say)
            adapter, heads = adapting.adapt(folder, lessons, adapt_steps, device), {}
        else:
            adapter, heads = read_adapter(SHIPPED_HEADS), read_heads(SHIPPED_HEADS)
        write_heads(draft, adapter, heads)
        encoder = Encoder(draft, device)
        tasks = [task for task in BIN_COUNTS if adapt_steps or _is_labelled(task, lessons)]
        if kept := [task for task in BIN_COUNTS if task not in tasks]:
            say(f"These heads have no labels, so the shipped ones are kept: {', '.join(kept)}.")
        heads |= _fit(tasks, lessons, [crops for crops in tests if crops], encoder)
        write_heads(draft, adapter, heads)
    return [
        SetReport(folder, len(sets[folder]), len(crops), **_figures(crops, encoder, heads))
        for folder, crops in zip(sets, tests, strict=True)
    ]


def _read_sets(folders: Sequence[Path], labelled: Sequence[Crop]) -> dict[str, list[Crop]]:
    if not folders and not labelled:
        raise InputError("There is nothing to train on. Give a folder of crops, or --db.")
    # Each folder once and in one order, so that the same folders give the same heads.
    distinct = {folder.resolve(): folder for folder in folders}
    sets = {str(distinct[key]): read_crop_set(distinct[key]) for key in sorted(distinct)}
    sets |= {"the database": list(labelled)} if labelled else {}
    count = sum(map(len, sets.values()))
    if count < _FEWEST_CROPS:
        raise InputError(
            f"There are only {count} labelled crops in {', '.join(sets)}. "
            f"Give at least {_FEWEST_CROPS}; good heads take thousands."
        )
    return sets


def _is_labelled(task: str, sets: list[list[Crop]]) -> bool:
    crops = (crop for members in sets for crop in members)
    if task in EDGES:
        return any(crop.has_surroundings for crop in crops)
    return any(crop.types if task == "shape" else np.isfinite(crop.azimuth_deg) for crop in crops)


def _fit(
    tasks: list[str], lessons: list[list[Crop]], tests: list[list[Crop]], encoder: Encoder
) -> dict[str, Perceptron]:
    """The held-out crops calibrate each head's confidence."""
    features, targets = _encoded(lessons, _RENDERS_PER_CROP, encoder)
    heads = {task: fitting.fit(task, features, targets[task]) for task in track(tasks, "Fitting")}
    if not tests:
        return heads
    features, targets = _encoded(tests, 0, encoder)
    return {task: fitting.calibrated(heads[task], features, targets[task]) for task in tasks}


def _encoded(
    sets: list[list[Crop]], renders_per_crop: float, encoder: Encoder
) -> tuple[NDArray, dict[str, NDArray]]:
    n_crops = sum(map(len, sets))
    sampler = Sampler(sets, round(renders_per_crop * n_crops), seed=1000)
    starts = range(0, min(_VIEWS_PER_CROP * n_crops, _MOST_VIEWS), _VIEWS_AT_ONCE)
    drawn = (sampler.draw(_VIEWS_AT_ONCE) for _ in track(starts, "Encoding views"))
    with ThreadPoolExecutor(n_streams()) as pool:
        encoded = pool.map(
            lambda views: (encoder.encode(views.pixels), views.targets),
            drawn,
            buffersize=n_streams(),
        )
        features, targets = zip(*encoded, strict=True)
    by_task = {task: np.concatenate([each[task] for each in targets]) for task in BIN_COUNTS}
    return np.concatenate(features), by_task


def _figures(crops: list[Crop], encoder: Encoder, heads: dict[str, Perceptron]) -> dict[str, float]:
    if not crops:
        return {}
    features = encoder.encode(plain_views(crops))
    figures: dict[str, Any] = {}
    seen_deg = AZIMUTHS_DEG[heads["azimuth"].logits(features).argmax(axis=1)]
    errors_deg = angle_between_deg(seen_deg, [crop.azimuth_deg for crop in crops])
    if len(errors_deg := errors_deg[np.isfinite(errors_deg)]):
        figures |= {
            "median_error_deg": np.median(errors_deg),
            "flip_rate": np.mean(errors_deg > 90),
        }
    shapes = heads["shape"].probabilities(features)
    types = (shapes @ [[each.type == name for name in TYPES] for each in DESIGNS]).argmax(axis=1)
    if right := [TYPES[seen] in c.types for seen, c in zip(types, crops, strict=True) if c.types]:
        figures["type_accuracy"] = np.mean(right)
    errors = shapes @ np.log([d.size_m[2] for d in DESIGNS]) - np.log([c.size_m[2] for c in crops])
    if np.isfinite(errors).any():
        figures["height_error"] = np.nanmean(np.abs(errors))
    return {name: float(value) for name, value in figures.items()}
