"""The fast sums, against brute force."""

from itertools import product

import numpy as np
import pytest

from nyc3dgeo.detect.dpm import model_file
from nyc3dgeo.detect.dpm.filters import REACH, SHIFTS, distance_transform, responses
from nyc3dgeo.detect.dpm.hog import hog, mirrored
from nyc3dgeo.detect.dpm.level import Level, Region
from nyc3dgeo.detect.dpm.model import BIAS_SCALE, MOVE_SCALE, Model
from tests.dpm.planted import clutter


@pytest.fixture(scope="module")
def model():
    return Model.read(model_file("dpm"))


@pytest.fixture
def random():
    return np.random.default_rng(7)


def level_of(model, image):
    height, width = image.shape[:2]
    return Level(model, image, Region((0, 0, width, height), width // 8, height // 8))


@pytest.mark.parametrize("shape", [(3, 4), (9, 7), (40, 90)])
def test_responses_are_dot_products(random, shape):
    cells = random.normal(size=(*shape, 31)).astype(np.float32)
    bank = random.normal(size=(3, 4, 31, 5)).astype(np.float32)

    found = responses(cells, bank)

    assert found.shape == (shape[0] - 2, shape[1] - 3, 5)
    for y, x, own in np.ndindex(found.shape):
        expected = np.sum(cells[y : y + 3, x : x + 4] * bank[..., own])
        assert found[y, x, own] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("shape", [(1, 1), (2, 13), (12, 15), (15, 12)])
def test_the_distance_transform_takes_the_best_move(random, shape):
    scores = random.normal(size=(*shape, 3)).astype(np.float32)
    squares, slopes = random.uniform(0.01, 0.3, (2, 1, 3)), random.normal(0, 0.2, (2, 1, 3))
    across, down = (squares * SHIFTS[:, None] ** 2 + slopes * SHIFTS[:, None]).astype(np.float32)

    found = distance_transform(scores, across, down)

    assert found.shape == scores[::2, ::2].shape
    for row, column in np.ndindex(found.shape[:2]):
        moved = [
            scores[y, x] - across[x - 2 * column + REACH] - down[y - 2 * row + REACH]
            for y, x in np.ndindex(shape)
            if max(abs(y - 2 * row), abs(x - 2 * column)) <= REACH
        ]
        assert found[row, column] == pytest.approx(np.max(moved, axis=0), abs=1e-5)


def test_a_score_is_the_root_and_each_part_at_its_best(model, random):
    level = level_of(model, clutter(random, 144, 64))
    n_rows, n_columns = np.array(level.part_cells.shape[:2]) - 3

    for y, x, own in [(0, 0, 0), (3, 2, 4), (1, 18 - model.widths[13], 13)]:
        wide = model.widths[own]
        expected = np.sum(level.root_cells[y : y + 5, x : x + wide] * model.roots[own, :, :wide])
        parts = zip(model.parts[own], model.anchors[own], model.moves[own], strict=True)
        for part, anchor, move in parts:
            u, v = 2 * np.add(anchor, (x, y))
            expected += max(
                np.sum(level.part_cells[v + dy : v + dy + 4, u + dx : u + dx + 4] * part)
                - MOVE_SCALE * move @ (dx**2, dx, dy**2, dy)
                for dx, dy in product(SHIFTS, SHIFTS)
                if 0 <= u + dx < n_columns and 0 <= v + dy < n_rows
            )
        expected += model.biases[own] * BIAS_SCALE
        assert level.scores[y, x, own] == pytest.approx(expected, abs=1e-4)


def test_training_sees_the_same_scores_as_detection(model, random):
    level = level_of(model, clutter(random, 144, 64))
    places = np.argwhere(np.isfinite(level.scores))

    for place, features in zip(places, level.features(places), strict=True):
        assert features @ model.vector(place[2]) == pytest.approx(level.scores[*place], abs=1e-4)


def test_an_edge_votes_for_its_own_direction():
    image = np.zeros((32, 32, 3), np.uint8)
    image[:, 16:] = 200

    brighter_right, brighter_left = (hog(each)[0][2, 1] for each in (image, 200 - image))

    assert brighter_right.shape == (31,)
    assert np.flatnonzero(brighter_right[:27]).tolist() == [0, 18]
    assert np.flatnonzero(brighter_left[:27]).tolist() == [9, 18]


def test_features_hardly_change_with_the_light(random):
    image = clutter(random, 64, 48) // 2

    assert hog(image)[0] == pytest.approx(hog(2 * image)[0], abs=0.02)


def test_a_mirrored_photo_has_mirrored_features_and_scores(model, random):
    image = clutter(random, 144, 64)
    level, turned = level_of(model, image), level_of(model, image[:, ::-1].copy())

    assert turned.root_cells == pytest.approx(mirrored(level.root_cells), abs=1e-4)
    assert turned.part_cells == pytest.approx(mirrored(level.part_cells), abs=1e-4)
    assert (model.bins[model.twins] == -model.bins % 16).all()
    for own, twin in enumerate(model.twins):
        last = 18 - model.widths[own]
        mirror_image = turned.scores[:, last::-1, twin]
        assert level.scores[:, : last + 1, own] == pytest.approx(mirror_image, abs=1e-3)
