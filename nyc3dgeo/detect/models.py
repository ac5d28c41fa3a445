"""The detector and the heads that a user chose, each loaded when first needed."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from threading import Lock

from nyc3dgeo.detect import CPU, DEFAULT_DETECTOR
from nyc3dgeo.detect.detector import Detector, detector_fingerprint, load_detector
from nyc3dgeo.detect.dpm import is_dpm, model_file
from nyc3dgeo.detect.heads import Heads, heads_fingerprint, load_heads
from nyc3dgeo.load.files import content_hash
lazy from nyc3dgeo.detect.dpm.detector import PartDetector
lazy from nyc3dgeo.detect.dpm.model import Model


class Models:
    """Several threads may share one. The part model uses no network unless it is given heads."""

    def __init__(
        self, detector: str = DEFAULT_DETECTOR, heads: Path | None = None, device: str = CPU
    ) -> None:
        self.detector_name, self.device = detector, device
        self.detector: Callable[[], Detector | PartDetector] = once(self._load_detector)
        self._has_heads = bool(heads) or not is_dpm(detector)
        self._heads_file = heads
        self.heads = once(
            partial(load_heads, heads, device) if self._has_heads else partial(Heads, None)
        )

    def detector_fingerprint(self) -> str:
        if not is_dpm(self.detector_name):
            return detector_fingerprint(self.detector_name)
        self.detector()  # which explains a file that is missing
        return content_hash(model_file(self.detector_name))

    def heads_fingerprint(self) -> str:
        return heads_fingerprint(self._heads_file) if self._has_heads else ""

    def _load_detector(self) -> Detector | PartDetector:
        if is_dpm(self.detector_name):
            return PartDetector(Model.read(model_file(self.detector_name)))
        return load_detector(self.detector_name, self.device)


def once[T](load: Callable[[], T]) -> Callable[[], T]:
    """A failure is kept too, or each waiting photo would try the download again."""
    loading, outcome = Lock(), Future[T]()

    def loaded() -> T:
        with loading:
            if not outcome.done():
                try:
                    outcome.set_result(load())
                except Exception as error:
                    outcome.set_exception(error)
        return outcome.result()

    return loaded
