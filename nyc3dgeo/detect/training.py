"""Train the heads on folders of labelled crops."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.detect import fitting
from nyc3dgeo.detect.crop_sets import Crop, read_crop_set
from nyc3dgeo.detect.encoder import Encoder
from nyc3dgeo.detect.examples import (
    Examples,
    degraded_examples,
    hold_out,
    plain_examples,
    view_count,
)
from nyc3dgeo.detect.heads import SHIPPED_HEADS
from nyc3dgeo.detect.perceptron import Perceptron, read_heads, write_heads
from nyc3dgeo.detect.renders import render_crop
from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.vehicle import AZIMUTHS_DEG, angle_between_deg
from nyc3dgeo.output.files import replacing
from nyc3dgeo.progress import say, track

_FEWEST_CROPS = 20
_RENDERS_PER_CROP = 0.35


@dataclass(frozen=True)
class SetReport:
    """A folder's figures, from heads fitted without its held-out crops. None where unmeasured."""

    folder: str
    n_crops: int
    n_held_out: int
    median_error_deg: float | None
    flip_rate: float | None
    type_accuracy: float | None


def train_heads(crop_folders: Sequence[Path], out: Path) -> list[SetReport]:
    """Write heads for `load_heads` to `out`, which changes only if training succeeds.

    A head for which no folder has labels is copied from the shipped file.
    """
    sets = _read_sets(crop_folders)
    crops = [crop for members in sets.values() for crop in members]
    if out.is_dir():
        raise InputError(f"{out} is a folder. Give --out a file's name, such as heads.npz.")
    # Opened before training, so that a path that cannot be written fails at once.
    with replacing(out) as draft, draft.open("wb") as file:
        training, tests = _encode(sets)
        features = np.concatenate([each.features for each in training])
        azimuths_deg = np.concatenate([each.azimuths_deg for each in training])
        types = np.concatenate([each.types for each in training])
        held_out = np.concatenate([each.held_out for each in training])
        del training

        tasks = {}
        if any(np.isfinite(crop.azimuth_deg) for crop in crops):
            tasks["azimuth"] = fitting.fit_azimuth, fitting.azimuth_targets(azimuths_deg)
        if any(crop.types for crop in crops):
            tasks["type"] = fitting.fit_type, types
        trial: dict[str, Perceptron] = {}
        final: dict[str, Perceptron] = {}
        for name in ("azimuth", "type"):
            if name in tasks:
                say(f"Fitting the {name} head...")
                trial[name], final[name] = _fit_twice(*tasks[name], features, held_out)
            else:
                say(f"No crop has a label for the {name} head, so the shipped one is kept.")
                trial[name] = final[name] = read_heads(SHIPPED_HEADS)[name]
        write_heads(file, final)
    return [_report(folder, len(sets[folder]), tests[folder], trial) for folder in sets]


def _read_sets(folders: Sequence[Path]) -> dict[Path, list[Crop]]:
    if not folders:
        raise InputError("There is nothing to train on. Give at least one folder of crops.")
    # Each folder once and in one order, so that the same folders give the same heads.
    distinct = {folder.resolve(): folder for folder in folders}
    sets = {distinct[key]: read_crop_set(distinct[key]) for key in sorted(distinct)}
    count = sum(map(len, sets.values()))
    if count < _FEWEST_CROPS:
        raise InputError(
            f"There are only {count} labelled crops in {', '.join(map(str, sets))}. "
            f"Give at least {_FEWEST_CROPS}; good heads take thousands."
        )
    return sets


def _encode(sets: dict[Path, list[Crop]]) -> tuple[list[Examples], dict[Path, Examples]]:
    """Views to learn from, our renders among them, and each folder's held-out crops."""
    random, encoder = np.random.default_rng(0), Encoder()
    training, tests = [], {}
    for folder, crops in sets.items():
        held_out = hold_out(crops, random)
        count = view_count(crops)
        training.append(degraded_examples(str(folder), crops, held_out, count, encoder, random))
        tests[folder] = plain_examples([crops[i] for i in np.flatnonzero(held_out)], encoder)
    count = round(_RENDERS_PER_CROP * sum(map(len, sets.values())))
    renders = [render_crop(random) for _ in track(range(count), "Rendering shapes")]
    held_out = np.zeros(count, dtype=bool)
    training.append(degraded_examples("renders", renders, held_out, count, encoder, random))
    return training, tests


def _fit_twice(
    fit: fitting.Fit, targets: NDArray, features: NDArray, held_out: NDArray
) -> tuple[Perceptron, Perceptron]:
    """A head that is blind to the held-out views, and one that saw all, calibrated by the first."""
    labelled = targets.sum(axis=1) > 0
    seen, unseen = labelled & ~held_out, labelled & held_out
    trial = fit(features[seen], targets[seen])
    if not unseen.any():
        return trial, trial
    divisor = fitting.temperature(trial.logits(features[unseen]), targets[unseen])
    return trial, fitting.tempered(fit(features[labelled], targets[labelled]), divisor)


def _report(folder: Path, n_crops: int, test: Examples, heads: dict[str, Perceptron]) -> SetReport:
    seen_deg = AZIMUTHS_DEG[heads["azimuth"].logits(test.features).argmax(axis=1)]
    errors_deg = angle_between_deg(seen_deg, test.azimuths_deg)[np.isfinite(test.azimuths_deg)]
    seen_types = heads["type"].logits(test.features).argmax(axis=1)
    right = test.types[np.arange(len(seen_types)), seen_types][test.types.any(axis=1)]
    return SetReport(
        str(folder),
        n_crops,
        len(test.features),
        median_error_deg=float(np.median(errors_deg)) if len(errors_deg) else None,
        flip_rate=float(np.mean(errors_deg > 90)) if len(errors_deg) else None,
        type_accuracy=float(right.mean()) if len(right) else None,
    )
