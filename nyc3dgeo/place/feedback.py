"""A photo's vehicles correct its camera: placed by their sizes alone, they should meet the ground.

Their gaps from the ground are explained together, by least squares, as errors that the whole photo
shares: in the camera's height and tilt, in the street's grade where no raster gives it, and in the
sizes. Each is bounded by its stated accuracy.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from nyc3dgeo.place.batch import Batch
from nyc3dgeo.place.ground import Ground

# All the vehicles of a photo can seem this much too large or too small.
SHARED_SIZE_SIGMA = 0.02

_HEIGHT, _TILT, _GRADE, _SIZE = 0, slice(1, 3), slice(3, 5), 5
_N_ERRORS = 6
_REWEIGHTINGS = 4
_DEGREES_OF_FREEDOM = 4.0


@dataclass(frozen=True, eq=False)
class Correction:
    """A row for each photo."""

    raise_m: NDArray  # of the camera
    tilt: NDArray  # (P, 2) how the camera's world climbs along x and y, where it should be level
    tilt_accuracy_deg: NDArray  # what doubt is left

    @classmethod
    def none(cls, batch: Batch) -> Correction:
        count = len(batch.cameras)
        return cls(np.zeros(count), np.zeros((count, 2)), np.zeros(count))

    def only(self, photos: NDArray) -> Correction:
        return replace(self, raise_m=self.raise_m * photos, tilt=self.tilt * photos[:, None])

    def applied(self, loaded: Batch) -> Batch:
        about = np.column_stack([self.tilt[:, 1], -self.tilt[:, 0], np.zeros(len(self.tilt))])
        cameras = [
            replace(
                camera,
                position=camera.position + np.array([0, 0, raise_m]),
                cam_from_world=camera.cam_from_world @ turn,
            )
            for camera, raise_m, turn in zip(
                loaded.cameras, self.raise_m, Rotation.from_rotvec(about).as_matrix(), strict=True
            )
        ]
        return replace(loaded, cameras=cameras)


def feedback(
    batch: Batch,
    ground: Ground,
    offset: NDArray,
    covariance: NDArray,
    trust: NDArray,
    so_far: Correction,
) -> tuple[Correction, Ground]:
    """The whole correction, and the ground that each vehicle may then expect from the others.

    `offset` and `covariance` are of positions from the camera, by size alone. `batch` has the
    correction `so_far` applied.
    """
    xy, photo, n_photos = offset[:, :2], batch.photo, len(batch.cameras)
    normal = np.column_stack([-ground.slope, np.ones(len(batch))])
    gap_m = offset[:, 2] - ground.under(xy)
    variance = np.einsum("ni,nij,nj->n", normal, covariance, normal) + ground.own_sigma_m**2

    # How each error, in units of its accuracy, lifts a vehicle off the ground.
    tilt_sigma = np.radians(batch.tilt_accuracy_deg)[:, None]
    lifts = np.zeros((len(batch), _N_ERRORS))
    lifts[:, _HEIGHT], lifts[:, _TILT] = ground.level_sigma_m, xy * tilt_sigma
    lifts[:, _GRADE] = ground.bearing * ground.grade_sigma_m[:, None]
    lifts[:, _SIZE] = SHARED_SIZE_SIGMA * np.sum(normal * offset, axis=1)
    gap_m += np.sum(xy * so_far.tilt[photo], axis=1) - so_far.raise_m[photo]

    weight = trust / variance
    for _ in range(_REWEIGHTINGS):
        information = np.tile(np.eye(_N_ERRORS), (n_photos, 1, 1))
        np.add.at(information, photo, np.einsum("n,ni,nj->nij", weight, lifts, lifts))
        pull = np.zeros((n_photos, _N_ERRORS))
        np.add.at(pull, photo, (weight * gap_m)[:, None] * lifts)
        # Each vehicle's own say is taken out again, because its fit will hear it once more.
        doubt = np.linalg.inv(information[photo] - np.einsum("n,ni,nj->nij", weight, lifts, lifts))
        by_others = np.einsum("nij,nj->ni", doubt, pull[photo] - (weight * gap_m)[:, None] * lifts)
        errors = np.linalg.solve(information, pull[..., None])[..., 0][photo]
        misfit = (gap_m - np.sum(lifts * errors, axis=1)) ** 2 / variance
        weight = trust / variance / (1 + misfit / _DEGREES_OF_FREEDOM)

    whole = Correction.none(batch)
    whole.raise_m[photo] = -errors[:, _HEIGHT] * batch.height_accuracy_m**2 / ground.level_sigma_m
    whole.tilt[photo] = errors[:, _TILT] * tilt_sigma
    share_left = np.linalg.eigvalsh(np.linalg.inv(information)[:, _TILT, _TILT]).mean(axis=1) ** 0.5
    whole.tilt_accuracy_deg[photo] = share_left[photo] * batch.tilt_accuracy_deg
    lifts[:, _SIZE] = 0  # the sizes' error moves no ground
    rise_m = np.sum(lifts * by_others, axis=1) - np.sum(xy * whole.tilt[photo], axis=1)
    shared_variance = np.einsum("ni,nij,nj->n", lifts, doubt, lifts)
    return whole, replace(
        ground,
        heights_m=ground.heights_m + (rise_m + so_far.raise_m[photo])[:, None],
        sigma_m=np.sqrt(shared_variance + ground.own_sigma_m**2),
    )
