"""`train dpm`: from its sources to a model's file, by rounds that outlast an interruption."""

import hashlib
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.db.connection import open_database
from nyc3dgeo.detect.crop_sets import read_crop_set
from nyc3dgeo.detect.dpm import checkpoint, starting
from nyc3dgeo.detect.dpm.examples import Examples, split
from nyc3dgeo.detect.dpm.model import Model
from nyc3dgeo.detect.dpm.training import Recipe, Round, finished, rounds
from nyc3dgeo.errors import InputError, ModelError
from nyc3dgeo.output.files import replacing, require_writable
from nyc3dgeo.pipeline import training_examples
from nyc3dgeo.pipeline.freshness import fingerprint
from nyc3dgeo.progress import say
from nyc3dgeo.wording import counted


@dataclass(frozen=True)
class Sources:
    crop_folders: Sequence[Path]
    db: str | None
    negatives: Sequence[Path]
    all_labelled: bool = False


def train_dpm(sources: Sources, out: Path, recipe: Recipe) -> list[Round]:
    _check_destination(out)
    unfinished = out.with_name(f".{out.name}.unfinished")
    examples, held_out = gather(sources, recipe, unfinished)
    done = train(examples, held_out, recipe, out, unfinished / "progress.npz")
    shutil.rmtree(unfinished)
    say(f"Wrote {out}. Use it with --detector {out}")
    return done


def gather(sources: Sources, recipe: Recipe, unfinished: Path) -> tuple[Examples, Examples]:
    """Those to learn from and those held out. What the neural detector finds is kept on disk."""
    if not sources.db and not sources.negatives:
        raise InputError(
            "Crops hold no background to learn from. Give street photos with --negatives DIR, or "
            "a database of labelled photos with --db."
        )
    # Each folder once and in one order, so that the same folders give the same model.
    crops, negatives = (
        sorted({path.resolve(): path for path in paths}.items())
        for paths in (sources.crop_folders, sources.negatives)
    )
    crop_sets = [read_crop_set(folder, unlabelled=True) for _, folder in crops]
    backdrop_sets = [training_examples.read_backdrops(path) for _, path in negatives]
    if sources.db:
        with open_database(sources.db) as conn:
            labelled = training_examples.read_labelled(conn)
        crop_sets, backdrop_sets = (
            [labelled.crops, *crop_sets],
            [labelled.backdrops, *backdrop_sets],
        )
    both = split(crop_sets, backdrop_sets, recipe.most_per_bin, np.random.default_rng(recipe.seed))
    starting.start(both[0].crops, unsupervised=recipe.unsupervised)  # to fail before the wait
    if not (both[1].crops and both[1].backdrops):
        raise InputError(
            "Too little is left over to calibrate the scores on. Give at least five vehicles that "
            "are not one track or drive, and a folder or a database of at least five photos."
        )
    if sources.all_labelled:
        return both
    find = partial(_remembered, training_examples.neural_finder(), unfinished)
    learned, held = (
        Examples(each.crops, training_examples.with_vehicles_found(each.backdrops, find))
        for each in both
    )
    return learned, held


def train(
    examples: Examples, held_out: Examples, recipe: Recipe, out: Path, state: Path
) -> list[Round]:
    say(
        f"Learning from {counted(len(examples.crops), 'vehicle')} and the background of "
        f"{counted(len(examples.backdrops), 'photo')}."
    )
    inputs = fingerprint(recipe, _digest(examples))
    if progress := checkpoint.resumed(state, inputs):
        say(f"Going on after round {len(progress.rounds)}.")
    for progress in rounds(examples, recipe, progress):  # noqa: B020
        _save(state, checkpoint.as_arrays(progress, inputs))
        last = progress.rounds[-1]
        say(
            f"Round {len(progress.rounds)} of {len(recipe.rounds)}, {last.stage}: the objective "
            f"fell from {last.objective_before:.3f} to {last.objective_after:.3f}."
        )
    assert progress
    _save(out, finished(progress.model, examples, held_out).arrays())
    return progress.rounds


def _check_destination(out: Path) -> None:
    if out.suffix.lower() != ".npz" or out.is_dir():
        raise InputError(f"--out is {out}. Give a file's name that ends in .npz, such as dpm.npz.")
    if out.exists():
        try:
            Model.read(out)
        except ModelError:
            raise InputError(
                f"{out} exists and is not a part model, so it is kept. Choose another --out."
            ) from None
    require_writable(out.parent)


def _remembered(find: training_examples.Finder, folder: Path, image: NDArray) -> NDArray:
    file = folder / f"{hashlib.sha256(np.ascontiguousarray(image)).hexdigest()}.npz"
    if not file.exists():
        _save(file, {"boxes": find(image)})
    with np.load(file) as stored:
        return stored["boxes"]


def _digest(examples: Examples) -> str:
    digest = hashlib.sha256()
    for each in (*examples.crops, *examples.backdrops):
        for value in vars(each).values():
            digest.update(np.ascontiguousarray(value).tobytes())
    return digest.hexdigest()


def _save(path: Path, arrays: Mapping[str, NDArray]) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)
