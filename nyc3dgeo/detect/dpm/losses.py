"""Equations 1 and 2 of NYC3DCars. The arguments broadcast."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nyc3dgeo.detect.dpm.model import NO_VIEWPOINT


def box_loss(
    is_vehicle: ArrayLike, says_vehicle: ArrayLike, overlap: ArrayLike, cost: float, tau: float
) -> NDArray:
    """Equation 1. To say that there is no vehicle is to overlap it by 0."""
    is_missed = np.where(says_vehicle, overlap, 0) < tau
    return np.where(np.where(is_vehicle, is_missed, says_vehicle), cost, 0.0)


def view_loss(
    is_vehicle: ArrayLike,
    true_bin: ArrayLike,
    says_vehicle: ArrayLike,
    said_bin: ArrayLike,
    overlap: ArrayLike,
    cost: float,
    tau: float,
) -> NDArray:
    """Equation 2: half for the box and half for the viewpoint, if the label has one."""
    of_box = box_loss(is_vehicle, says_vehicle, overlap, cost, tau)
    of_view = np.where(np.not_equal(true_bin, said_bin), cost, 0.0)
    return np.where(np.equal(true_bin, NO_VIEWPOINT), of_box, (of_box + of_view) / 2)


# The first pushes bad predictions down. The second says which good one may be pushed up.
margin_loss = partial(view_loss, cost=1.0, tau=0.5)
output_loss = partial(view_loss, cost=np.inf, tau=0.7)
