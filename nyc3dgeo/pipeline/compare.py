"""`compare`: scores crops against each other, with no database."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from nyc3dgeo.detect.models import Models
from nyc3dgeo.detect.runtime import n_streams
from nyc3dgeo.errors import InputError
from nyc3dgeo.load.crops import find_crops, read_crop
from nyc3dgeo.match.crops import glimpse_in_crop
from nyc3dgeo.match.glimpse import Glimpse
from nyc3dgeo.match.matcher import Matcher, View
from nyc3dgeo.output.files import require_writable
from nyc3dgeo.progress import track, warn
lazy from nyc3dgeo.output.explanation import write_explanation

_SMALLEST_SIDE_PX = 16
_FLATTEST = 3.0  # the standard deviation, in levels
# A doubtful crop's scores keep their order, but none can pass for a match.
_DOUBTFUL_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Comparison:
    queries: list[str]
    gallery: list[str]
    scores: NDArray  # a row for each query


@dataclass(frozen=True, eq=False)
class _Crop:
    view: View | None = None
    doubt: str = ""
    glimpse: Glimpse | None = None  # kept only to be drawn


def compare_crops(
    query: Path,
    gallery: Path,
    matcher: Matcher | None = None,
    models: Models | None = None,
    explain: Path | None = None,
) -> Comparison:
    """Each path is a crop or a folder of them, in which a subfolder is one vehicle."""
    matcher, sides = matcher or Matcher(), [find_crops(query), find_crops(gallery)]
    if explain:
        _require_apart(explain, query, gallery)
        require_writable(explain)
    paths = list(dict.fromkeys(path for side in sides for own in side.values() for path in own))
    look = partial(_look, models or Models(), matcher, explain is not None)
    pool = ThreadPoolExecutor(n_streams())
    try:
        with threadpool_limits(1, "blas"):
            looks = track(pool.map(look, paths), "Fitting shapes", len(paths))
            crops = dict(zip(paths, looks, strict=True))
            for path, crop in crops.items():
                if crop.doubt:
                    warn(f"{path} {crop.doubt}")
            (queries, query_trust), (others, other_trust) = (_views(side, crops) for side in sides)
            scores = np.outer(query_trust > 0, other_trust > 0).astype(float)
            if scores.any():
                rows = pool.map(matcher.scorer(list(others.values())), queries.values())
                scores[scores > 0] = np.ravel(list(track(rows, "Comparing", len(queries))))
    finally:
        pool.shutdown(cancel_futures=True)
    scores *= np.minimum.outer(query_trust, other_trust)
    comparison = Comparison(list(sides[0]), list(sides[1]), scores)
    if explain:
        glimpses = {
            crop.view: crop.glimpse for crop in crops.values() if crop.view and crop.glimpse
        }
        named = [
            {name: seen.get(name, []) for name in side}
            for side, seen in zip(sides, (queries, others), strict=True)
        ]
        write_explanation(explain, named[0], named[1], scores, glimpses)
    return comparison


def _require_apart(explain: Path, *inputs: Path) -> None:
    for path in inputs:
        if explain.resolve().is_relative_to(path.resolve()):
            raise InputError(
                f"{explain} is inside {path}, where its pictures would be taken for crops. "
                "Give --explain another folder."
            )


def _look(models: Models, matcher: Matcher, keep_glimpse: bool, path: Path) -> _Crop:
    image, is_opaque = read_crop(path)
    if min(is_opaque.shape) < _SMALLEST_SIDE_PX:
        size = f"{image.shape[1]}×{image.shape[0]}"
        return _Crop(doubt=f"is only {size}, so it is passed over. Crop a larger picture.")
    pixels = image[is_opaque][:: 1 + is_opaque.size // 1_000_000]
    if len(pixels) < _SMALLEST_SIDE_PX**2 // 2:
        return _Crop(doubt="is transparent, so it is passed over. Save it with the vehicle opaque.")
    if pixels.std(axis=0).max() < _FLATTEST:
        return _Crop(doubt="is blank, so it is passed over. Check that it shows a vehicle.")
    glimpse, is_vehicle = glimpse_in_crop(models, image, is_opaque)
    view, doubt = matcher.look(glimpse), ""
    if not view.is_usable:
        return _Crop(doubt="shows too little of a vehicle, so it is passed over. Crop it wider.")
    if not is_vehicle:
        doubt = (
            "shows no vehicle that the detector knows, so it scores low. Crop it to one vehicle."
        )
    elif np.ptp(pixels, axis=1).max() <= 1:
        doubt = "has no colour to tell paints apart by, so it scores low. Use a colour picture."
    return _Crop(view, doubt, glimpse if keep_glimpse else None)


def _views(
    files: Mapping[str, list[Path]], crops: Mapping[Path, _Crop]
) -> tuple[dict[str, list[View]], NDArray]:
    """The best views of each vehicle that has any, and the share of its scores that each keeps."""
    views, trust = {}, np.zeros(len(files))
    for index, (name, paths) in enumerate(files.items()):
        usable = [crops[path] for path in paths if crops[path].view]
        sure = [crop for crop in usable if not crop.doubt]
        if usable:
            views[name] = [crop.view for crop in sure or usable if crop.view]
            trust[index] = 1 if sure else _DOUBTFUL_SHARE
    return views, trust
