"""`error_m`: the radius that holds the true position nine times in ten."""

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.place.batch import Batch


def error_radius_m(
    batch: Batch, detection: NDArray, offset: NDArray, covariance: NDArray
) -> NDArray:
    """For (N, 2, 2) covariances of positions at `offset` from the camera, plus the pose's own."""
    range_m = np.linalg.norm(offset[:, :2], axis=1)
    swing_m = range_m * np.radians(batch.angle_accuracy_deg[detection])
    sway_m = offset[:, 2] * np.radians(batch.tilt_accuracy_deg[detection])
    pose_variance = batch.position_accuracy_m[detection] ** 2 + swing_m**2 + sway_m**2
    variances = np.linalg.eigvalsh(covariance).clip(1e-6) + pose_variance[:, None]
    minor_m, major_m = np.sqrt(variances).T
    # From a line (1.645 sigma) to a circle (2.146 sigma), within 1% between.
    return major_m * (1.645 + 0.501 * (minor_m / major_m) ** 2.4)
