import numpy as np
import pytest

from nyc3dgeo.detect.detector import load_detector
from nyc3dgeo.detect.heads import load_heads
from nyc3dgeo.detect.renders import render_crop


@pytest.fixture(scope="session")
def detector():
    return load_detector()


@pytest.fixture(scope="session")
def heads():
    return load_heads()


@pytest.fixture(scope="session")
def renders():
    """Labelled crops that the shipped heads never saw."""
    random = np.random.default_rng(2013)
    return [render_crop(random) for _ in range(80)]
