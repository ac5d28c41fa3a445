"""Equations 1 and 2, case by case, and the objective that they enter."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from nyc3dgeo.detect.dpm.losses import box_loss, margin_loss, output_loss
from nyc3dgeo.detect.dpm.model import NO_VIEWPOINT, Model
from nyc3dgeo.detect.dpm.objective import Entry, Objective, stored


@pytest.mark.parametrize(
    ("is_vehicle", "says_vehicle", "overlap", "expected"),
    [
        (False, False, 0.0, 0),
        (False, True, 0.9, 3),
        (True, True, 0.6, 0),
        (True, True, 0.59, 3),
        (True, False, 1.0, 3),
    ],
)
def test_equation_1(is_vehicle, says_vehicle, overlap, expected):
    assert box_loss(is_vehicle, says_vehicle, overlap, cost=3, tau=0.6) == expected


@pytest.mark.parametrize(
    ("true_bin", "said_bin", "overlap", "margin", "output"),
    [
        (3, 3, 0.7, 0, 0),
        (3, 3, 0.5, 0, np.inf),
        (3, 3, 0.49, 0.5, np.inf),
        (3, 4, 0.9, 0.5, np.inf),
        (3, 11, 0.2, 1, np.inf),
        (NO_VIEWPOINT, 4, 0.9, 0, 0),
        (NO_VIEWPOINT, 4, 0.6, 0, np.inf),
        (NO_VIEWPOINT, 4, 0.2, 1, np.inf),
    ],
)
def test_equation_2_on_a_vehicle(true_bin, said_bin, overlap, margin, output):
    case = True, true_bin, True, said_bin, overlap

    assert (margin_loss(*case), output_loss(*case)) == (margin, output)


def test_equation_2_where_either_side_has_no_vehicle():
    assert margin_loss(False, NO_VIEWPOINT, False, NO_VIEWPOINT, 0) == 0
    assert margin_loss(False, NO_VIEWPOINT, True, 5, 0) == 1
    assert margin_loss(True, 5, False, NO_VIEWPOINT, 0) == 1


MODEL = Model.of_roots(np.array([1, 15]), np.array([1, 0]), np.array([1, 1]))
SIZE = len(MODEL.vector(0))


def risk(vehicles=(), background=()):
    """Each is a (score, loss, is_belief) placement of one example."""

    def entries(placements):
        return stored(MODEL, [Entry(0, 0, np.eye(SIZE)[0] * s, *rest) for s, *rest in placements])

    objective = Objective(MODEL, entries(vehicles), entries(background), 1, together=False)
    return objective(np.eye(SIZE)[0])[0] - 0.5


@pytest.mark.parametrize(("score", "hinge"), [(2, 0), (0.4, 0.6), (-1, 2)])
def test_with_no_rivals_the_risk_is_the_latent_svms_hinge(score, hinge):
    assert risk(vehicles=[(score, 0, True)]) == pytest.approx(hinge, abs=1e-3)
    assert risk(background=[(-score, 1, False)]) == pytest.approx(hinge, abs=1e-3)


@pytest.mark.parametrize(("rival", "expected"), [(1, 0), (1.9, 0.4), (3, 1.5)])
def test_a_wrong_viewpoint_must_lose_by_half_the_margin(rival, expected):
    assert risk([(2, 0, True), (rival, 0.5, False)]) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("together", [False, True])
def test_the_gradient_is_the_objectives(together):
    random = np.random.default_rng(0)
    vehicles, background = (
        stored(MODEL, [Entry(n // 2, n % 2, random.normal(size=SIZE), *kind(n)) for n in range(8)])
        for kind in (lambda n: (n % 2 / 2, not n % 2), lambda _: (1, False))
    )
    objective = Objective(MODEL, vehicles, background, 0.3, together=together)
    weights = random.normal(0, 0.05, SIZE)

    slopes = approx_fprime(weights, lambda at: objective(at)[0], 1e-4)

    assert objective(weights)[1] == pytest.approx(slopes, abs=0.02)
