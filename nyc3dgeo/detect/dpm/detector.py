"""The part model behind the same calls as a neural detector."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from threadpoolctl import ThreadpoolController

from nyc3dgeo.detect.detector import Detections, Survey
from nyc3dgeo.detect.dpm.levelling import Levelled
from nyc3dgeo.detect.dpm.model import N_BINS, NO_VIEWPOINT, Model
from nyc3dgeo.detect.dpm.pyramid import regions
from nyc3dgeo.detect.dpm.search import Candidates, candidates
from nyc3dgeo.detect.heads import Appearance
from nyc3dgeo.detect.pixels import check_image
from nyc3dgeo.detect.windows import Outlook, Search, Window
from nyc3dgeo.geometry.boxes import iou
from nyc3dgeo.geometry.vehicle import AZIMUTHS_DEG, angle_between_deg

# It does not tell the kinds apart. These are about their shares of a street.
_CAR_TRUCK_BUS = (0.98, 0.015, 0.005)
_BIN_SIGMA_DEG = 9.0
_RIVAL_OVERLAP, _MOST_RIVALRY = 0.5, 0.7


@dataclass(frozen=True, eq=False)
class Viewed(Detections):
    azimuth_probabilities: NDArray

    def overrule(self, seen: Appearance) -> Appearance:
        return replace(seen, azimuth_probabilities=self.azimuth_probabilities)


@dataclass(frozen=True)
class GroundSearch(Search):
    outlook: Outlook | None = None


class PartDetector:
    def __init__(self, model: Model) -> None:
        self.model, self._threads = model, ThreadpoolController()

    def plan(self, outlook: Outlook, *, briskly: bool = False) -> Search:
        """Only the scales and rows where a vehicle fits, which is as brisk as it gets."""
        size_px = outlook.camera.lens.width_px, outlook.camera.lens.height_px
        whole = Window((0, 0, *size_px), size_px)
        return GroundSearch(size_px, whole, (), whole, outlook.wanted_scale, outlook)

    def detect(self, image: NDArray, search: Search | None = None) -> Viewed:
        """The candidates, best first. Placement suppresses them, once geography has had its say."""
        check_image(image)
        level = Levelled(image, search.outlook if isinstance(search, GroundSearch) else None)
        height, width = level.image.shape[:2]
        with self._threads.limit(limits=1, user_api="blas"):
            found = candidates(self.model, level.image, regions(width, height, level.outlook))
        found = replace(found, boxes=level.in_photo(found.boxes))
        found = found.take((found.boxes[:, 2:] - found.boxes[:, :2] > 2).all(axis=1))
        by_class = np.tile(_CAR_TRUCK_BUS, (len(found), 1))
        return Viewed(found.boxes, found.probabilities(self.model), by_class, self._views(found))

    def survey(self, image: NDArray, search: Search | None = None) -> Survey:
        return Survey(self.detect(image, search), None)

    def _views(self, found: Candidates) -> NDArray:
        """A candidate's own bin comes first, and those of others in its box tell the doubt."""
        bins = self.model.bins
        off_deg = angle_between_deg(AZIMUTHS_DEG, bins[:, None] * 360 / N_BINS)
        off_deg[bins == NO_VIEWPOINT] = 0
        of_component = softmax(-0.5 * (off_deg / _BIN_SIGMA_DEG) ** 2, axis=1)
        odds = np.exp(self.model.platt[0] * (found.scores - found.scores[:, None]).clip(max=0))
        odds *= _MOST_RIVALRY * (iou(found.boxes, found.boxes) > _RIVAL_OVERLAP)
        is_of = found.components[:, None] == np.arange(len(bins))
        weights = np.maximum((odds[:, :, None] * is_of).max(axis=1, initial=0), is_of)
        # Neighbouring bins would add up to a peak that none of them has.
        views = (weights[:, :, None] * of_component).max(axis=1) + 1e-9
        return views / views.sum(axis=1, keepdims=True)
