"""Runs the models on photos and frames, keeping every core busy while the caller writes."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from math import isnan
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.detect.detector import Detections, Survey
from nyc3dgeo.detect.fixed_view import StandingVehicles, StreetChanges
from nyc3dgeo.detect.heads import Appearance
from nyc3dgeo.detect.models import Models
from nyc3dgeo.detect.runtime import n_streams
from nyc3dgeo.detect.windows import Search
from nyc3dgeo.load.photos import read_unchanged_pixels
from nyc3dgeo.pipeline.given_boxes import GivenBoxes
from nyc3dgeo.place import CONFIDENT
from nyc3dgeo.place.calibration import PLAUSIBLE, visual_scores

_LEAST_PX = 12  # of a box's height in the detector's input


@dataclass(frozen=True)
class Job:
    photo_id: int
    path: Path
    video_time_s: float  # NaN for a still
    content_hash: str
    width_px: int
    search: Search | None  # None for a photo whose boxes were loaded
    fixed_camera_id: int | None  # for a frame of a fixed camera's video

    def pixels(self) -> NDArray:
        # A brisk search is coarse, but the heads still want every pixel.
        scale = self.search.finest_scale if self.search and not self.fixed_camera_id else 1
        return read_unchanged_pixels(self.path, self.content_hash, scale, self.video_time_s)

    @property
    def order(self) -> tuple:
        """Inputs of one size come together, since each is compiled. A video is decoded in order."""
        if isnan(self.video_time_s):
            return 0, self.search.input_sizes if self.search else []
        return 1, self.path, self.video_time_s


class Seen(NamedTuple):
    found: Detections
    appearance: Appearance
    people: NDArray | None  # None if nothing looked for them


def looking(
    models: Models, jobs: Iterable[tuple[Job, GivenBoxes | None]]
) -> Generator[tuple[Job, Callable[[], Seen]]]:
    looker = _Looker(models)
    try:
        ahead: deque[tuple[Job, Future[Seen]]] = deque()
        for job, given in jobs:
            if not ahead:
                looker.pool.submit(models.heads)  # while another thread compiles the detector
            ahead.append((job, looker.submit(job, given)))
            if len(ahead) > 3 * n_streams():
                first, seen = ahead.popleft()
                yield first, seen.result
        yield from ((job, seen.result) for job, seen in ahead)
    finally:
        for each in (looker.decoder, looker.pool, looker.describer):
            each.shutdown(cancel_futures=True)


class _Looker:
    """What must be done in the order of time has a thread to itself."""

    def __init__(self, models: Models) -> None:
        self.pool = ThreadPoolExecutor(n_streams())
        self.decoder, self.describer = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._models = models
        self._camera_id: int | None = None
        self._view = _FixedView()

    def submit(self, job: Job, given: GivenBoxes | None) -> Future[Seen]:
        if isnan(job.video_time_s):
            return self.pool.submit(self._look, job, job.pixels, given)
        if job.fixed_camera_id is None or given is not None:
            return self.pool.submit(self._look, job, self.decoder.submit(job.pixels).result, given)
        if job.fixed_camera_id != self._camera_id:
            self._camera_id, self._view = job.fixed_camera_id, _FixedView()
        started = self.decoder.submit(self._start_frame, job, self._view)
        return self.describer.submit(self._finish_frame, job, self._view, started)

    def _look(self, job: Job, pixels: Callable[[], NDArray], given: GivenBoxes | None) -> Seen:
        image, heads = pixels(), self._models.heads
        scale = image.shape[1] / job.width_px
        if given is not None:
            seen = heads().describe(image, given.boxes * scale, given.class_probabilities)
            return Seen(given, given.overrule(seen), None)
        found, people = self._survey(image, job)
        is_wanted = visual_scores(self._models.detector_name, found.scores) >= PLAUSIBLE
        seen = heads().describe(image, found.boxes * scale, found.class_probabilities, is_wanted)
        return Seen(found, found.overrule(seen), people)

    def _survey(self, image: NDArray, job: Job) -> Survey:
        return self._models.detector().survey(image, job.search)

    def _start_frame(self, job: Job, view: _FixedView) -> tuple[NDArray, Future[Survey]]:
        assert job.search
        image = job.pixels()
        if view.changes.has_changed(image, np.array(job.search.street.box)) or not view.survey:
            view.survey = self.pool.submit(self._survey, image, job)
        return image, view.survey

    def _finish_frame(
        self, job: Job, view: _FixedView, started: Future[tuple[NDArray, Future[Survey]]]
    ) -> Seen:
        image, survey = started.result()
        found, people = survey.result()
        assert job.search
        # Doubtful and tiny boxes are most of the work, and a video has many better chances.
        is_kept = visual_scores(self._models.detector_name, found.scores) >= CONFIDENT
        is_kept &= (found.boxes[:, 3] - found.boxes[:, 1]) * job.search.finest_scale >= _LEAST_PX
        return Seen(
            *view.standing.describe(self._models.heads(), image, found.take(is_kept)), people
        )


class _FixedView:
    def __init__(self) -> None:
        self.changes, self.standing = StreetChanges(), StandingVehicles()
        self.survey: Future[Survey] | None = None
