"""One level of the pyramid: a region of a photo at one scale, with every placement scored."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.detect.dpm.filters import add_parts, best_shifts, distance_transform, responses
from nyc3dgeo.detect.dpm.hog import ROOT_CELL_PX, hog
from nyc3dgeo.detect.dpm.model import BIAS_SCALE, PART_CELLS, ROOT_ROWS, Model, move_features
from nyc3dgeo.detect.pixels import resize

LEVELS_PER_OCTAVE = 5


@dataclass(frozen=True)
class Region:
    """It may reach past the photo's edges, whose pixels then repeat."""

    box: tuple[int, int, int, int]
    n_columns: int  # of root cells
    n_rows: int
    kept: tuple[int, int] | None = None  # the rows to score, if not all

    @classmethod
    def covering(cls, box: NDArray, cell_px: float) -> Region:
        """The fewest whole cells about the box's centre."""
        low, high = np.reshape(box, (2, 2))
        counts = np.ceil((high - low) / cell_px - 1e-6).astype(int)
        corners = np.rint((low + high) / 2 + np.outer((-0.5, 0.5), counts * cell_px)).astype(int)
        x1, y1, x2, y2 = corners.ravel().tolist()
        return cls((x1, y1, x2, y2), int(counts[0]), int(counts[1]))

    def pixels(self, image: NDArray) -> NDArray:
        x1, y1, x2, y2 = self.box
        height, width = image.shape[:2]
        inside = image[max(y1, 0) : y2, max(x1, 0) : x2]
        top, bottom, left, right = (max(n, 0) for n in (-y1, y2 - height, -x1, x2 - width))
        whole = cv2.copyMakeBorder(inside, top, bottom, left, right, cv2.BORDER_REPLICATE)
        scaled = resize(whole, self.n_columns * ROOT_CELL_PX, self.n_rows * ROOT_CELL_PX)
        # Cut after scaling: half a pixel of difference in the sampling would change the scores.
        return scaled[self.rows.start * ROOT_CELL_PX : self.rows.stop * ROOT_CELL_PX]

    @property
    def rows(self) -> range:
        return range(*self.kept or (0, self.n_rows))


class Level:
    """A place is a row of (y, x, component): the top left cell of that component's root."""

    def __init__(self, model: Model, image: NDArray, region: Region) -> None:
        self.model, self.region = model, region
        self.root_cells, self.part_cells = hog(region.pixels(image), with_parts=model.n_parts > 0)
        # Every root is as wide as the widest, so the narrowest needs room to reach the right edge.
        spare = int(np.ptp(model.widths)) + max(model.widths.min() - region.n_columns, 0)
        padded = np.pad(self.root_cells, ((0, 0), (0, spare), (0, 0)))
        self.scores = responses(padded, model.root_bank) + model.biases * np.float32(BIAS_SCALE)
        if model.n_parts and region.n_columns >= model.widths.min():
            self._part_scores = responses(self.part_cells, model.part_bank)
            best = distance_transform(self._part_scores, *model.move_costs)
            add_parts(self.scores, best, model.anchors)
        ends = np.arange(self.scores.shape[1])[:, None] + model.widths
        self.scores[:, ends > region.n_columns] = -np.inf

    def peaks(self, least: float) -> NDArray:
        """The places that score this much, and no less than the same component one cell away."""
        best_near = cv2.dilate(self.scores, np.ones((3, 3), np.uint8)).reshape(self.scores.shape)
        return np.argwhere((self.scores >= least) & (self.scores >= best_near))

    def shifts(self, places: NDArray) -> NDArray:
        """(N, parts, 2) how far each part lies from its anchor."""
        if not self.model.n_parts or not len(places):
            return np.zeros((len(places), self.model.n_parts, 2), int)
        across, down = self.model.move_costs
        rows = np.ascontiguousarray(places)
        return best_shifts(self._part_scores, across, down, self.model.anchors, rows)

    def boxes(self, places: NDArray, moved: NDArray | float = 0.0) -> NDArray:
        """Of the roots, in the photo, with each edge `moved` by so many cells."""
        y, x, component = (places + np.array([self.region.rows.start, 0, 0])).T
        cells = np.column_stack([x, y, x + self.model.widths[component], y + ROOT_ROWS]) + moved
        return np.tile(self.region.box[:2], 2) + cells * self.cell_px

    @property
    def cell_px(self) -> NDArray:
        """For each edge of a box."""
        x1, y1, x2, y2 = self.region.box
        return np.tile([(x2 - x1) / self.region.n_columns, (y2 - y1) / self.region.n_rows], 2)

    def features(self, places: NDArray) -> Iterator[NDArray]:
        """For each place, the vector whose product with its component's is its score."""
        model, bias = self.model, np.array([BIAS_SCALE], np.float32)
        for (y, x, component), shifts in zip(places.tolist(), self.shifts(places), strict=True):
            corners = (2 * (model.anchors[component] + (x, y)) + shifts).tolist()
            yield np.concatenate(
                [
                    self.root_cells[y : y + ROOT_ROWS, x : x + model.widths[component]],
                    *(self.part_cells[v : v + PART_CELLS, u : u + PART_CELLS] for u, v in corners),
                    move_features(shifts),
                    bias,
                ],
                axis=None,
            )
