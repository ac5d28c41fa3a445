"""The state of a training run, as plain arrays."""

import json
import zipfile
from contextlib import suppress
from dataclasses import fields
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.detect.dpm.model import Model
from nyc3dgeo.detect.dpm.objective import Entries
from nyc3dgeo.detect.dpm.training import Progress, Round


def as_arrays(progress: Progress, inputs: str) -> dict[str, NDArray]:
    """`inputs` is a fingerprint of the examples and the recipe."""
    background = {
        f"{name}_{own}": values
        for own, entries in progress.background.items()
        for name, values in vars(entries).items()
    }
    about = {"inputs": np.array(inputs), "rounds": np.array(json.dumps(progress.rounds))}
    return progress.model.arrays() | background | about


def resumed(path: Path, inputs: str) -> Progress | None:
    """None unless the file is whole, and is of these very inputs."""
    with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), np.load(path) as stored:
        if stored["inputs"] == inputs:
            model = Model.read(path)
            background = {
                own: Entries(*(stored[f"{field.name}_{own}"] for field in fields(Entries)))
                for own in model.originals
            }
            return Progress(
                model, background, [Round(*r) for r in json.loads(str(stored["rounds"]))]
            )
    return None
