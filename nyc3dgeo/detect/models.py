"""The detector and the heads that a user chose, each loaded when first needed."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from threading import Lock

from nyc3dgeo.detect import CPU, DEFAULT_DETECTOR
from nyc3dgeo.detect.detector import detector_fingerprint, load_detector
from nyc3dgeo.detect.heads import heads_fingerprint, load_heads


class Models:
    """Several threads may share one."""

    def __init__(
        self, detector: str = DEFAULT_DETECTOR, heads: Path | None = None, device: str = CPU
    ) -> None:
        self.detector_name, self.device = detector, device
        self.detector = once(partial(load_detector, detector, device))
        self.heads = once(partial(load_heads, heads, device))
        self.detector_fingerprint = partial(detector_fingerprint, detector)
        self.heads_fingerprint = partial(heads_fingerprint, heads)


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
