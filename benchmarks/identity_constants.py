"""Fits joining's weights and varies its constants, each time with one scene left out.

Usage: python -m benchmarks.identity_constants DATA [--stored]   (as `benchmarks.identity`)
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import psycopg
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from benchmarks.identity import REAL, databases, pooled, table_row
from nyc3dgeo.cli.options import Format
from nyc3dgeo.cli.printing import print_rows
from nyc3dgeo.evaluate.identity import Identities, identities, identity_figures
from nyc3dgeo.evaluate.protocol import Predictions, Truth, claims
from nyc3dgeo.match.joining import evidence, model, resemblance
from nyc3dgeo.match.joining.fusion import fuse
from nyc3dgeo.match.joining.groups import Groups
from nyc3dgeo.match.joining.linking import join
from nyc3dgeo.match.joining.observed import Observed
from nyc3dgeo.pipeline.evaluate import labelled_photos, read_predictions, read_truth
from nyc3dgeo.pipeline.observations import read_observed
from nyc3dgeo.place import CONFIDENT

CONSTANTS = [
    *((evidence, name) for name in ("DENSITY", "TURNOVER_S", "OVERLOOKED")),
    *((model, name) for name in ("SIZE_SHARE", "VIEW_SHARE", "OWN_SHARE", "VIEW_REACH", "TAIL")),
]
_BY_PAINT = np.array([1, 0, 1, 1] * 2)
_N_BANDS = 8


@dataclass(frozen=True)
class Scene:
    seen: Observed
    found: Predictions  # row for row
    truth: Truth

    @classmethod
    def read(cls, conn: psycopg.Connection) -> Scene:
        photo_ids, (stored, seen) = labelled_photos(conn), read_observed(conn)
        found = read_predictions(conn, np.unique(seen.photo).tolist())
        found = found.take(found.score >= CONFIDENT).take(stored.id.argsort().argsort())
        return cls(seen, found, read_truth(conn, photo_ids))

    def joined(self) -> Identities:
        groups, _ = join(self.seen)
        poses = fuse(self.seen, groups).poses
        fused = replace(self.found, xy=poses.xy, error_m=poses.error_m)
        return identities(fused, groups.of_row + 1, self.truth)

    def examples(self) -> tuple[NDArray, NDArray, NDArray]:
        """Every pair of labelled sightings: its features, whether it is one vehicle, its weight."""
        label = claims(self.found, self.truth, as_paper=True)
        rows = np.flatnonzero(label >= 0)[None]
        tracks, (i, j) = Groups(self.truth.track[label[rows[0]]]), np.triu_indices(rows.size, 1)
        change = resemblance.view_change(self.seen, rows, rows)
        is_same, length = tracks.of_row[i] == tracks.of_row[j], tracks.sizes[tracks.of_row]
        # Both kinds weigh the same at each change of view, so that the view itself tells nothing.
        band, weight = (change[0, i, j] * _N_BANDS).astype(int), (length[i] * length[j]) ** -0.5
        totals = np.bincount(2 * band + is_same, weight, 2 * _N_BANDS).reshape(-1, 2)
        weight *= np.sqrt(totals.min(axis=1))[band] / totals[band, 1 * is_same]
        return resemblance.features(self.seen, rows, rows, change)[0, i, j], is_same, weight


def fitted_weights(scenes: list[Scene], used: NDArray | int = 1) -> NDArray:
    examples = zip(*(scene.examples() for scene in scenes), strict=True)
    features, is_same, weight = map(np.concatenate, examples)
    regression = LogisticRegression(fit_intercept=False, alpha=0.01)
    return regression.fit(features * used, is_same, weight).coef_[0].round(2)


def with_constant(
    scenes: list[Scene], module: object, name: str, value: object
) -> list[Identities]:
    with patch.object(module, name, value):
        return [scene.joined() for scene in scenes]


def left_out(choose: Callable[[list[int], int], Identities], count: int) -> Identities:
    return pooled([choose([k for k in range(count) if k != own], own) for own in range(count)])


def main(data: Path) -> None:
    scenes = [Scene.read(conn) for _, conn in databases([data / "scenes" / name for name in REAL])]
    print("WEIGHTS", fitted_weights(scenes).tolist())
    print("PAINT_WEIGHTS", fitted_weights(scenes, _BY_PAINT).tolist())
    shipped = [scene.joined() for scene in scenes]

    def refitted(others: list[int], own: int) -> Identities:
        weights = fitted_weights([scenes[k] for k in others])
        return with_constant([scenes[own]], resemblance, "WEIGHTS", weights)[0]

    results = {"as shipped": pooled(shipped), "WEIGHTS": left_out(refitted, len(scenes))}
    for module, name in CONSTANTS:
        tried = [with_constant(scenes, module, name, getattr(module, name) * k) for k in (0.5, 2)]

        def preferred(others: list[int], own: int, tried: list = tried) -> Identities:
            def merit(joined: list[Identities]) -> tuple[float, float]:
                figures = identity_figures(pooled([joined[k] for k in others]))
                return figures["idf1"], -figures["fused_median_m"]

            return max(shipped, *tried, key=merit)[own]

        results[name] = left_out(preferred, len(scenes))
    rows = [table_row(name, joined) for name, joined in results.items()]
    print_rows(list(rows[0]), rows, Format.table)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
