"""The trials of Guo et al., section 4.1: a query, and a gallery that holds its vehicle once."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import comb

from benchmarks.recognition_sets import Sample
from nyc3dgeo.geometry.vehicle import angle_between_deg


@dataclass(frozen=True, eq=False)
class Trials:
    """Rows of indices into the samples."""

    query: NDArray  # (T,)
    gallery: NDArray  # (T, vehicles): the query's own, then the others from the nearest in colour

    def p_ca(self, scores: NDArray, n: int, *, nearest: bool = False) -> float:
        """The mean over every choice of n - 1 rivals, or with the nearest. A tie is an error."""
        is_beaten = (scores[:, 1:] < scores[:, :1])[:, : n - 1 if nearest else None]
        return float((comb(is_beaten.sum(axis=1), n - 1) / comb(is_beaten.shape[1], n - 1)).mean())


def draw_trials(samples: Sequence[Sample], change_deg: tuple[int, int], most: int) -> Trials:
    """Like the right answer, a rival is from another camera if it can be, and shows that side."""
    _, vehicle = np.unique([each.vehicle for each in samples], return_inverse=True)
    azimuths_deg = np.array([each.azimuth_deg for each in samples])
    apart_deg = angle_between_deg(azimuths_deg[:, None], azimuths_deg)
    cameras = np.array([each.camera or str(index) for index, each in enumerate(samples)])
    is_pair = (vehicle[:, None] == vehicle) & (cameras[:, None] != cameras)
    is_pair &= (apart_deg >= change_deg[0]) & (apart_deg <= change_deg[1])
    pairs = np.random.default_rng(0).permutation(np.argwhere(is_pair))[:most]
    query, right = pairs.T

    members = vehicle == np.arange(vehicle.max() + 1)[:, None]
    colours = np.array([_median_lab(each) for each in samples])
    colours = np.array([np.median(colours[own], axis=0) for own in members])
    by_colour = np.linalg.norm(colours[:, None] - colours, axis=2).argsort(axis=1)
    unlike = apart_deg[right] + 360 * (cameras[query, None] == cameras)
    gallery = np.where(members, unlike[:, None], np.inf).argmin(axis=2)
    gallery = np.take_along_axis(gallery, by_colour[vehicle[query]], axis=1)
    gallery[:, 0] = right
    return Trials(query, gallery)


def _median_lab(sample: Sample) -> NDArray:
    pixels = sample.image[sample.mask][None].astype(np.float32) / 255
    return np.median(cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab)[0], axis=0)
