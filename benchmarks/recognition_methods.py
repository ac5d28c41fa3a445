"""What each method makes of two samples: the baselines, the paper's ablations, the default."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from benchmarks.recognition_sets import Sample
from nyc3dgeo.detect import checkpoint, vit
from nyc3dgeo.detect.encoder import ENCODER
from nyc3dgeo.detect.pixels import resize
from nyc3dgeo.detect.runtime import n_streams
from nyc3dgeo.match.fit import Fitter
from nyc3dgeo.match.glimpse import GREY
from nyc3dgeo.match.matcher import Matcher, View, cues, quick_cues, summary
from nyc3dgeo.match.measures import likeness
from nyc3dgeo.match.odds import colour_cue
from nyc3dgeo.match.rendering import Transfer
from nyc3dgeo.progress import say, track
from nyc3dgeo.shapes.mesh import unit

_DINO_PX = 224


@dataclass(frozen=True, eq=False)
class Described:
    histogram: NDArray
    class_token: NDArray
    unfitted: View  # the heads' shape at the starting pose
    paper: View
    full: View
    summary: tuple[NDArray, NDArray]


class Methods:
    def __init__(self) -> None:
        self._dino = vit.PatchEncoder(checkpoint.fetch(ENCODER, say), _DINO_PX)
        self._paper, self._full = Matcher("paper"), Matcher("full")

    def describe(self, sample: Sample) -> Described:
        hsv, mask = cv2.cvtColor(sample.image, cv2.COLOR_RGB2HSV), sample.mask.astype(np.uint8)
        counts = cv2.calcHist([hsv], [0, 1, 2], mask, [16, 8, 8], [0, 180, 0, 256, 0, 256])
        masked = np.where(sample.mask[..., None], sample.image, np.uint8(GREY))
        with torch.inference_mode():
            (tokens,) = self._dino(torch.tensor(resize(masked, _DINO_PX, _DINO_PX)[None]))
        glimpse = sample.glimpse
        full = self._full.look(glimpse)
        return Described(
            unit(np.sqrt(counts.ravel())),
            unit(tokens[0, 0].numpy()),
            View.of(glimpse, Fitter(glimpse).start),
            self._paper.look(glimpse),
            full,
            summary([full]),
        )


def compared(query: Described, other: Described) -> dict[str, object]:
    """A score for each method, or the cues of one that has weights."""
    target = query.unfitted.picture
    transfer = Transfer.of(other.unfitted.surface, target)
    by_model_free = [query.histogram @ other.histogram, query.class_token @ other.class_token]
    return {
        "colour histogram": by_model_free[0],
        "DINOv2": by_model_free[1],
        "both": colour_cue(by_model_free),
        "local only": likeness(transfer.local, target.image, transfer.overlap & transfer.is_local),
        "simple combination": likeness(transfer.simply_combined(), target.image, transfer.overlap),
        "MRF": likeness(transfer.fused(), target.image, transfer.overlap),
        "paper": cues([query.paper], [other.paper]),
        "quick": quick_cues(query.summary, [each[None] for each in other.summary])[0],
        "full": cues([query.full], [other.full]),
    }


def compare_all(
    described: Sequence[Described], query: NDArray, gallery: NDArray
) -> dict[str, NDArray]:
    """For each method, an array with the shape of `gallery` and then that of its cues."""
    pairs = np.column_stack([query.repeat(gallery.shape[1]), gallery.ravel()])
    distinct, index = np.unique(pairs, axis=0, return_inverse=True)
    with ThreadPoolExecutor(n_streams()) as pool:
        each = pool.map(lambda pair: compared(*(described[i] for i in pair)), distinct)
        rows = list(track(each, "Comparing", len(distinct)))
    index = index.reshape(gallery.shape)
    return {name: np.array([row[name] for row in rows])[index] for name in rows[0]}
