"""`error_m`: the radius that holds the true position nine times in ten."""

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.place.batch import Batch

NINE_IN_TEN = 1.645  # sigmas, along a line


def error_radius_m(
    batch: Batch, detection: NDArray, offset: NDArray, covariance: NDArray
) -> NDArray:
    """For (N, 2, 2) covariances of positions at `offset` from the camera, plus the pose's own."""
    accuracies = (batch.position_accuracy_m, batch.angle_accuracy_deg, batch.tilt_accuracy_deg)
    variance = pose_variance(offset, *(each[detection] for each in accuracies))
    return radius_m(covariance + variance[:, None, None] * np.eye(2))


def pose_variance(
    offset: NDArray, position_m: NDArray, angle_deg: NDArray, tilt_deg: NDArray
) -> NDArray:
    """What a camera's accuracies add in every direction, at (N, 3) offsets from it."""
    swing_m = np.linalg.norm(offset[:, :2], axis=1) * np.radians(angle_deg)
    return position_m**2 + swing_m**2 + (offset[:, 2] * np.radians(tilt_deg)) ** 2


def radius_m(covariance: NDArray) -> NDArray:
    minor_m, major_m = np.sqrt(np.linalg.eigvalsh(covariance).clip(1e-6)).T
    # From a line (1.645 sigma) to a circle (2.146 sigma), within 1% between.
    return major_m * (NINE_IN_TEN + 0.501 * (minor_m / major_m) ** 2.4)
