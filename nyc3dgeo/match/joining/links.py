"""The record of why sightings were joined."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.match.joining.evidence import Evidence
from nyc3dgeo.rows import Rows

CORRECTION = "correction"
_TELLING_LOG_ODDS = 1.0


@dataclass(frozen=True, eq=False)
class Links(Rows):
    rows: NDArray  # (N, 2)
    probability: NDArray
    decided_by: NDArray

    @classmethod
    def told(cls, rows: NDArray) -> Links:
        return cls(rows, np.ones(len(rows)), np.full(len(rows), CORRECTION))

    @classmethod
    def found(cls, evidence: Evidence, verdict: NDArray, probability: NDArray) -> Links:
        by_geometry = np.logaddexp(evidence.stayed, evidence.drove)
        by_geometry -= np.logaddexp(0, evidence.replaced)
        reasons = {
            "matcher": ~np.isnan(verdict),
            "appearance": by_geometry < _TELLING_LOG_ODDS,
            "place": evidence.stayed > evidence.drove,
        }
        return cls(
            evidence.meeting, probability, np.select([*reasons.values()], [*reasons], "motion")
        )

    def without(self, lost: NDArray) -> Links:
        """Those that were joined through a lost row are joined through its surest link instead."""
        rows, probability = self.rows.copy(), self.probability.copy()
        is_kept = np.ones(len(self), dtype=bool)
        touched = np.flatnonzero(np.isin(rows, lost).any(axis=1))
        for row in lost:
            own = touched[(rows[touched] == row).any(axis=1) & is_kept[touched]]
            if not len(own):
                continue
            surest = own[probability[own].argmax()]
            rows[own] = np.where(rows[own] == row, rows[surest].sum() - row, rows[own])
            probability[own] *= probability[surest]
            is_kept[surest] = False
        return Links(rows, probability, self.decided_by).take(is_kept)
