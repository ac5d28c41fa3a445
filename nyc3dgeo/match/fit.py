"""Model selection and pose (Guo et al., section 3.2)."""

from dataclasses import dataclass, replace
from itertools import product
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.match.edges import ImageEdges, PartEdges
from nyc3dgeo.match.glimpse import Glimpse
from nyc3dgeo.match.icp import align
from nyc3dgeo.match.pose import Pose
from nyc3dgeo.shapes.catalogue import all_shapes

_N_CANDIDATES = 3
# Of azimuth, elevation and roll.
_SIGMAS_DEG = np.array([5.0, 4.0, 1.5])
_TURNS_DEG = np.array(list(product((-1, 0, 1), repeat=3))) * _SIGMAS_DEG
_BOX_SIGMA_PX = 3.0
_STRETCH_SIGMA = 0.06
# What the chamfer distance and the share of edges left outside the shape cost, in nats.
_CHAMFER_COST = 80.0
_UNCOVERED_COST = 20.0
_STIFFNESS = 0.02
_ICP_STEPS = 3
_DESCENT_STEPS = 4

_by_cost = attrgetter("cost")


@dataclass(frozen=True, eq=False)
class _Trial:
    pose: Pose
    edges: PartEdges
    fixed_cost: float  # what no turn changes
    cost: float = np.inf


class Fitter:
    def __init__(self, glimpse: Glimpse) -> None:
        self._is_clear = np.ascontiguousarray(glimpse.is_clear)
        edges = ImageEdges.of(glimpse.image, self._is_clear)
        self._nearest, self._box = edges.nearest(), glimpse.starts[0].box
        left, top, right, bottom = self._box.round().astype(int)
        self._own_edges = np.zeros_like(edges.is_edge)
        self._own_edges[top:bottom, left:right] = edges.is_edge[top:bottom, left:right]
        tried = (self._moved(self._drawn(pose), pose.angles_deg, pose) for pose in glimpse.starts)
        self.start = replace(min(tried, key=_by_cost).pose, box=self._box)

    def fit(self, shape_costs: NDArray | float = 0.0) -> Pose:
        """The best shape in its best pose. `shape_costs` are in nats."""
        start, costs = self.start, np.broadcast_to(shape_costs, len(all_shapes()))
        drawn = [
            self._drawn(replace(start, shape=shape), cost)
            for shape, cost in zip(all_shapes(), costs, strict=True)
        ]
        matched = sorted((self._moved(t, start.angles_deg, start) for t in drawn), key=_by_cost)
        return min(map(self._refined, matched[:_N_CANDIDATES]), key=_by_cost).pose

    def _refined(self, trial: _Trial) -> _Trial:
        angles_deg = trial.pose.angles_deg + _TURNS_DEG
        best = min((self._moved(trial, each, self.start) for each in angles_deg), key=_by_cost)
        # A turn changes which edges show.
        best = replace(best, edges=PartEdges.of(best.pose, self._is_clear.shape))
        return self._descended(self._moved(best, best.pose.angles_deg, self.start))

    def _descended(self, best: _Trial) -> _Trial:
        """Gradient descent on the rotation, with a step that halves when it does not help."""
        step = 0.5  # in sigmas
        for _ in range(_DESCENT_STEPS):
            here_deg, probes_deg = best.pose.angles_deg, np.diag(_SIGMAS_DEG) * step / 2
            costs = [self._moved(best, here_deg + each, self.start).cost for each in probes_deg]
            gradient = np.subtract(costs, best.cost)
            downhill_deg = -step * _SIGMAS_DEG * gradient / max(np.linalg.norm(gradient), 1e-9)
            moved = self._moved(best, here_deg + downhill_deg, self.start)
            best, step = (moved, step) if moved.cost < best.cost else (best, step / 2)
        return best

    def _drawn(self, pose: Pose, shape_cost: float = 0.0) -> _Trial:
        edges = PartEdges.of(pose, self._is_clear.shape)
        n_outside = np.count_nonzero(self._own_edges & ~edges.silhouette)
        uncovered = n_outside / (np.count_nonzero(self._own_edges) or 1)
        return _Trial(pose, edges, shape_cost + _UNCOVERED_COST * uncovered)

    def _moved(self, trial: _Trial, angles_deg: NDArray, start: Pose) -> _Trial:
        """Turned to these angles, then scaled and shifted onto the image's edges."""
        edges, box = trial.edges, trial.pose.box.copy()
        pose = Pose(trial.pose.shape, angles_deg, trial.pose.distance, box)
        chamfer = align(
            *(pose.in_box(edges.points), edges.normals, edges.directions),
            *(self._nearest, self._is_clear, self._box, _STIFFNESS, box, _ICP_STEPS),
        )
        turn, shift = (angles_deg - start.angles_deg) / _SIGMAS_DEG, box - self._box
        stretch = np.log(abs((box[2] - box[0]) / (box[3] - box[1])) / pose.aspect)
        surprise = turn @ turn + shift @ shift / _BOX_SIGMA_PX**2 + (stretch / _STRETCH_SIGMA) ** 2
        cost = trial.fixed_cost + _CHAMFER_COST * chamfer + surprise / 2
        return _Trial(pose, edges, trial.fixed_cost, cost)
