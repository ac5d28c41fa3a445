import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from nyc3dgeo.detect.dpm.detector import PartDetector
from nyc3dgeo.detect.dpm.examples import Backdrop, split
from nyc3dgeo.detect.dpm.mining import beliefs
from nyc3dgeo.detect.dpm.model import Model
from nyc3dgeo.detect.dpm.training import MIXTURE, PARTS, SVMS, Recipe, rounds
from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.boxes import iou
from nyc3dgeo.geometry.vehicle import AZIMUTHS_DEG, angle_between_deg
from nyc3dgeo.pipeline import train_dpm
from nyc3dgeo.pipeline.train_dpm import Sources
from tests.dpm import planted
from tests.street import write_photo

TINY = Recipe(cost=0.02, rounds=((SVMS, (0.5, 0.5)), (MIXTURE, (1,)), (PARTS, (0.5, 0.5))))


def train(folder, recipe=TINY, examples=None):
    examples, held_out = examples or planted.examples(0), planted.examples(1, 2, 2)
    done = train_dpm.train(examples, held_out, recipe, folder / "dpm.npz", folder / "state.npz")
    return Model.read(folder / "dpm.npz"), done


def best_find(model, azimuth_deg):
    """Its overlap with the pattern, its azimuth and its score."""
    image = planted.clutter(np.random.default_rng(99), 260, 160)
    box = planted.plant(image, 131, 70, 53, azimuth_deg)
    found = PartDetector(model).detect(image)
    said_deg = AZIMUTHS_DEG[found.azimuth_probabilities[0].argmax()]
    return iou(found.boxes[:1], box[None]).item(), said_deg, found.scores[0]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return train(tmp_path_factory.mktemp("tiny"))


def test_each_round_lowers_its_objective(tiny):
    model, done = tiny

    assert [each.stage for each in done] == [SVMS, MIXTURE, PARTS]
    assert all(each.objective_after < each.objective_before for each in done)
    assert (len(model), model.n_parts) == (16, 8)


@pytest.mark.parametrize("azimuth_deg", [0, 67.5, 180, 225, 315])
def test_it_finds_the_planted_pattern_and_its_viewpoint_on_either_side(tiny, azimuth_deg):
    overlap, said_deg, score = best_find(tiny[0], azimuth_deg)

    assert overlap > 0.75
    assert angle_between_deg(said_deg, azimuth_deg) < 5
    assert score > 0.5


def test_it_is_sure_of_nothing_in_clutter(tiny):
    found = PartDetector(tiny[0]).detect(planted.clutter(np.random.default_rng(99), 260, 160))

    assert found.scores.max(initial=0) < 0.5


def test_an_example_with_no_viewpoint_takes_the_bin_that_suits_it(tiny):
    crop = planted.crop(np.random.default_rng(5), 247.5, is_known=False)

    (belief,) = beliefs(tiny[0], [crop], n_rivals=3)

    assert belief.entries[0].component == 11
    assert all(rival.loss == 1 for rival in belief.entries[1:])


def test_a_bin_with_too_few_examples_is_named():
    examples = planted.examples(0)
    examples.crops[20:27] = []

    with pytest.raises(InputError, match=r"needs 10 .* only 3 at azimuth 45° or 315°\. Add crops"):
        next(rounds(examples, TINY))


def test_held_out_crops_share_no_vehicle_with_the_rest():
    examples = planted.examples(0, n_photos=10)
    crops = [replace(crop, group=f"car {n % 20}") for n, crop in enumerate(examples.crops)]

    learned, held = split([crops], [examples.backdrops], 500, np.random.default_rng(0))

    assert (len(learned.crops) + len(held.crops), len(held.backdrops)) == (90, 1)
    assert held.crops
    assert not {crop.group for crop in learned.crops} & {crop.group for crop in held.crops}


def test_neither_a_vehicle_nor_an_ignored_region_is_background():
    backdrop = Backdrop(None, np.array([[0, 0, 50, 30]]), np.array([[100, 0, 300, 100]]))
    boxes = np.array([[5, 0, 55, 30], [150, 20, 180, 40], [40, 25, 90, 55]])

    assert backdrop.is_background(boxes).tolist() == [False, False, True]


def test_a_file_that_is_not_a_model_is_never_replaced(tmp_path):
    np.savez(tmp_path / "heads.npz", mine=np.ones(3))

    with pytest.raises(InputError, match="is not a part model, so it is kept"):
        train_dpm.train_dpm(Sources([], None, []), tmp_path / "heads.npz", TINY)
    assert "mine" in np.load(tmp_path / "heads.npz")


def test_crops_alone_are_refused_for_want_of_background(tmp_path):
    with pytest.raises(InputError, match="--negatives DIR"):
        train_dpm.train_dpm(Sources([tmp_path], None, []), tmp_path / "dpm.npz", TINY)
    assert not list(tmp_path.iterdir())


def test_thumbnails_are_refused_as_background(tmp_path):
    write_photo(tmp_path / "small/a.png", (20, 20))

    with pytest.raises(InputError, match="small are too small to search"):
        train_dpm.train_dpm(Sources([], None, [tmp_path / "small"]), tmp_path / "dpm.npz", TINY)


@pytest.mark.slow
def test_the_latent_svm_also_learns_from_examples_with_no_viewpoint(tmp_path):
    examples, random = planted.examples(0), np.random.default_rng(3)
    examples.crops.extend(planted.crop(random, 22.5 * own, is_known=False) for own in range(16))

    model, done = train(tmp_path, replace(TINY, loss="lsvm"), examples)

    assert [each.vehicles for each in done] == [90, 106, 106]
    assert best_find(model, 270)[:2] == (pytest.approx(1, abs=0.25), 270)


@pytest.mark.slow
def test_the_baseline_has_six_components_and_needs_no_viewpoints(tmp_path):
    examples = planted.examples(0)
    examples.crops[:] = [replace(crop, azimuth_deg=np.nan) for crop in examples.crops]

    model, _ = train(tmp_path, replace(TINY, unsupervised=True), examples)

    assert len(model) == 6
    assert best_find(model, 90)[0] > 0.75


@pytest.mark.slow
def test_a_killed_run_goes_on_and_ends_with_the_same_model(cli, tmp_path):
    command = "train", "dpm", *planted.write_folders(tmp_path), "--out"
    killed = [sys.executable, "-m", "nyc3dgeo", *map(str, command), str(tmp_path / "resumed.npz")]
    with subprocess.Popen(killed, stderr=subprocess.PIPE, text=True) as process:
        assert any("Round 3 of 6" in line for line in process.stderr)
        process.send_signal(signal.SIGKILL)
    assert not (tmp_path / "resumed.npz").exists()

    resumed = cli(*command, tmp_path / "resumed.npz")
    cli(*command, tmp_path / "whole.npz")

    assert "Going on after round 3." in resumed.stderr
    assert "Round 3 of" not in resumed.stderr
    assert (tmp_path / "resumed.npz").read_bytes() == (tmp_path / "whole.npz").read_bytes()
    assert not list(tmp_path.glob(".*"))
