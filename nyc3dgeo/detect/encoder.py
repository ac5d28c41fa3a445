"""Features of vehicle crops, from DINOv2 with the adapter in a file of heads."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.detect import CPU, cache
from nyc3dgeo.detect.perceptron import read_adapter
from nyc3dgeo.detect.runtime import Network, compile_network, fastest_precision
from nyc3dgeo.detect.tasks import FEATURE_SIZE
from nyc3dgeo.progress import say
lazy from nyc3dgeo.detect import checkpoint, modules, vit

ENCODER = "facebook/dinov2-small"

_BATCH = 32


def load_encoder(heads: Path | None, device: str) -> Network:
    """With the adapter in `heads`, it gives their features. Without, it gives every token."""
    if device == CPU:
        folder = cache.converted(ENCODER, heads or cache.PATCHES)
        return compile_network(folder / cache.NETWORK_FILE, fastest_precision())
    modules.require_device(device)
    folder = checkpoint.fetch(ENCODER, say)
    module = vit.AdaptedEncoder(folder, read_adapter(heads)) if heads else vit.PatchEncoder(folder)
    return modules.on_device(module, device)


class Encoder:
    def __init__(self, heads: Path, device: str = CPU) -> None:
        self._network = load_encoder(heads, device)

    def encode(self, crops: NDArray) -> NDArray:
        """(N, FEATURE_SIZE) features of (N, CROP_PX, CROP_PX, 3) pixels."""
        batches = (crops[start : start + _BATCH] for start in range(0, len(crops), _BATCH))
        features = [self._network(batch)[0] for batch in batches]
        return np.concatenate([np.empty((0, FEATURE_SIZE), np.float32), *features])
