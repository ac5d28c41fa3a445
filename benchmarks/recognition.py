"""The recognition tables: P_CA, the scores' distributions, speed, and the matcher's odds.

Weights are fitted with the set that they are reported on left out.

Usage: python -m benchmarks.recognition DATA   (with crops/epfl, meshes and scenes/palo-alto)
"""

import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logsumexp
from threadpoolctl import threadpool_limits

from benchmarks.recognition_methods import Methods, compare_all
from benchmarks.recognition_sets import Sample, epfl, look_alikes, street
from benchmarks.recognition_trials import Trials, draw_trials
from benchmarks.scenes import each_scene, machine
from nyc3dgeo.cli.options import Format
from nyc3dgeo.cli.printing import print_rows
from nyc3dgeo.detect.models import Models
from nyc3dgeo.detect.runtime import n_streams
from nyc3dgeo.match.crops import glimpse_in_crop
from nyc3dgeo.match.fit import Fitter
from nyc3dgeo.match.matcher import Matcher

# For each set, how many trials to draw at each pose change. Its first is its headline.
PLAN = {
    "epfl": {(60, 90): 400, (0, 30): 50, (30, 60): 50, (90, 180): 50},
    "meshes": {(60, 90): 100},
    "palo-alto": {(0, 180): 400},
}
_NAMES = {"paper": "MRF, fitted (paper)", "quick": "default's shortlist", "full": "default"}
_N_TIMED = 100


@dataclass(frozen=True, eq=False)
class Result:
    trials: Trials
    by_method: dict[str, NDArray]


type Results = dict[str, dict[tuple[int, int], Result]]


def fit_odds(results: Iterable[dict[tuple[int, int], Result]], method: str) -> NDArray:
    """Each set counts equally, both to rank its galleries and to judge its pairs at even odds."""
    sets = [np.concatenate([each.by_method[method] for each in own.values()]) for own in results]

    def surprise(numbers: NDArray) -> float:
        logits = [each @ numbers[:-1] + numbers[-1] for each in sets]
        ranking = sum((logsumexp(each, axis=1) - each[:, 0]).mean() for each in logits)
        judging = sum(log_expit(z[:, 0]).mean() + log_expit(-z[:, 1:]).mean() for z in logits)
        return ranking - judging

    return minimize(surprise, np.zeros(sets[0].shape[2] + 1)).x


def scores(results: Results, name: str, result: Result) -> dict[str, NDArray]:
    """The baselines' combination gets the weight that is best on these very trials."""
    found = dict(result.by_method)
    mixes = [found["both"] @ (1, weight) for weight in np.geomspace(0.05, 20, 27)]
    found["both"] = max(mixes, key=lambda mix: result.trials.p_ca(mix, 7))
    found["paper"] = found["paper"][..., 0]
    others = [each for other, each in results.items() if other != name]
    for method in ("quick", "full"):
        *weights, offset = fit_odds(others, method)
        found[method] = expit(found[method] @ weights + offset)
    return {_NAMES.get(method, method): each for method, each in found.items()}


def report(results: Results) -> None:
    spreads = []
    for name, by_change in results.items():
        for (low, high), result in by_change.items():
            trials, by_method = result.trials, scores(results, name, result)
            rows = [
                {"method": method}
                | {f"N={n}": f"{trials.p_ca(each, n):.3f}" for n in range(2, 8)}
                | {"7, nearest in colour": f"{trials.p_ca(each, 7, nearest=True):.3f}"}
                for method, each in by_method.items()
            ]
            _table(f"{name}, {low}° to {high}°: {len(trials.query)} trials", rows)
        by_method = scores(results, name, next(iter(by_change.values())))
        for method in ("colour histogram", _NAMES["paper"], _NAMES["full"]):
            spreads.append({"set": name, "method": method} | _spread(by_method[method]))
    _table("Scores: the 5th, 50th and 95th percentiles", spreads)
    print("\nODDS, fitted on every set")
    for method in _NAMES:
        fitted = fit_odds(results.values(), method)
        print(method, tuple(fitted.round(2).tolist()))


def _spread(scores: NDArray) -> dict[str, str]:
    same, different = scores[:, 0], scores[:, 1:]
    brier = (np.mean((1 - same) ** 2) + np.mean(different**2)) / 2
    return {
        name: " ".join(f"{value:.2f}" for value in np.percentile(own, [5, 50, 95]))
        for name, own in (("same", same), ("different", different))
    } | {"Brier score": f"{brier:.3f}"}


def speed(models: Models, samples: Sequence[Sample]) -> None:
    """One crop or pair at a time, then on every core."""
    matcher, samples = Matcher(), samples[:: len(samples) // _N_TIMED]
    views = [[matcher.look(each.glimpse)] for each in samples]
    steps = {
        "detector and heads": (lambda s: glimpse_in_crop(models, s.image, s.mask), samples),
        "fit": (lambda s: Fitter(s.glimpse).fit(), samples),
        "fit, surface and patches": (lambda s: matcher.look(s.glimpse), samples),
        "full comparison": (
            lambda i: matcher.probability(views[i], views[i // 3]),
            range(len(views)),
        ),
    }
    with ThreadPoolExecutor(n_streams()) as pool:
        rows = [
            {"step": name, "alone": _rate(map, *step), "together": _rate(pool.map, *step)}
            for name, step in steps.items()
        ]
    _table(f"Speed on {machine()}", rows)


def _rate(apply: Callable, step: Callable, items: Iterable) -> str:
    start = time.perf_counter()
    count = len(list(apply(step, items)))
    each_s = (time.perf_counter() - start) / count
    return f"{1000 * each_s:.1f} ms, {1 / each_s:.0f}/s"


def _table(title: str, rows: list[dict[str, str]]) -> None:
    print(f"\n{title}")
    print_rows(list(rows[0]), rows, Format.table)


def measure(sets: dict[str, list[Sample]]) -> Results:
    methods, results = Methods(), {}
    for name, samples in sets.items():
        with ThreadPoolExecutor(n_streams()) as pool:
            described = list(pool.map(methods.describe, samples))
        drawn = {change: draw_trials(samples, change, n) for change, n in PLAN[name].items()}
        results[name] = {
            change: Result(trials, compare_all(described, trials.query, trials.gallery))
            for change, trials in drawn.items()
        }
    return results


def main(data: Path) -> None:
    models = Models()
    sets = {
        "epfl": list(epfl(models, data / "crops/epfl")),
        "meshes": list(look_alikes(models, data / "meshes")),
    } | {name: list(street(conn)) for name, conn in each_scene([data / "scenes/palo-alto"])}
    with threadpool_limits(1):
        report(measure(sets))
        speed(models, sets["epfl"])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
