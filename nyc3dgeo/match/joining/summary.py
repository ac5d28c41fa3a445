"""A vehicle's type, colour and id, each chosen from those of its sightings."""

import cv2
import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.match.joining.groups import Groups
from nyc3dgeo.match.joining.observed import Observed

# By the greatest hue or lightness in CIELAB that has each name.
_HUES_DEG = {50: "red", 72: "orange", 110: "yellow", 200: "green", 310: "blue", 345: "purple"}
_GREYS = {22: "black", 52: "grey", 72: "silver", 100: "white"}
# Skylight turns any paint in the shade a little blue.
_LEAST_CHROMA, _LEAST_BLUE_CHROMA = 14.0, 24.0
_N_VOTERS = 9


def commonest(groups: Groups, values: NDArray, weight: NDArray) -> NDArray:
    """For each group, the first row of the value that has the most weight."""
    kinds = np.unique(values, return_inverse=True)[1]
    ballots = Groups(groups.of_row * len(values) + kinds)
    return groups.best(ballots.total(weight)[ballots.of_row])


def paints(seen: Observed, groups: Groups) -> NDArray:
    """(V, 3) CIELAB: the median over the clearest sightings; NaN if none was described."""
    is_known = ~np.isnan(seen.paint[:, 0])
    n_voters = np.minimum((groups.total(1 * is_known) + 1) // 2, _N_VOTERS).clip(1)
    ranks = np.outer(n_voters, np.arange(_N_VOTERS)) // _N_VOTERS
    voters = groups.ranked(seen.clarity * is_known)[groups.starts[:, None] + ranks]
    return np.median(seen.paint[voters], axis=1)


def colour_names(lab: NDArray) -> NDArray:
    lightness, a, b = lab.T
    hue_deg = np.degrees(np.arctan2(b, a)) % 360
    hues = np.array([*_HUES_DEG.values(), "red"])[np.searchsorted(list(_HUES_DEG), hue_deg)]
    greys = np.array([*_GREYS.values(), None])[
        np.searchsorted(list(_GREYS), lightness.clip(0, 100))
    ]
    is_vivid = np.hypot(a, b) > np.where(b < -np.abs(a), _LEAST_BLUE_CHROMA, _LEAST_CHROMA)
    return np.where(is_vivid, hues, greys)


def hex_codes(lab: NDArray) -> list[str | None]:
    rgb = cv2.cvtColor(np.nan_to_num(lab)[None].astype(np.float32), cv2.COLOR_Lab2RGB)[0]
    codes = (f"#{each.tobytes().hex()}" for each in np.rint(255 * rgb).astype(np.uint8))
    return [None if np.isnan(own) else code for code, own in zip(codes, lab[:, 0], strict=True)]


def inherited_ids(groups: Groups, last_ids: NDArray) -> NDArray:
    """Each former id goes to the group with most of its sightings. 0 stands for none."""
    ballots = Groups(groups.of_row * (last_ids.max() + 1) + last_ids)
    rows = ballots.first[np.lexsort((last_ids[ballots.first], -ballots.sizes))]
    ids, taken = np.zeros(len(groups), dtype=int), {0}
    for group, last_id in zip(groups.of_row[rows].tolist(), last_ids[rows].tolist(), strict=True):
        if not ids[group] and last_id not in taken:
            ids[group] = last_id
            taken.add(last_id)
    return ids
