"""Fine-tunes the encoder on the heads' tasks, by a low-rank adapter."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import torch
from joblib import cpu_count
from numpy.typing import NDArray

from nyc3dgeo.detect import vit
from nyc3dgeo.detect.adapter import Adapter
from nyc3dgeo.detect.crop_sets import Crop
from nyc3dgeo.detect.examples import Sampler
from nyc3dgeo.detect.modules import require_device
from nyc3dgeo.detect.pixels import CROP_PX
from nyc3dgeo.detect.tasks import BIN_COUNTS, EDGES, FEATURE_SIZE
from nyc3dgeo.progress import track

N_LAYERS = 8
_BATCH = 32
_MOST_RENDERS = 6000
_MOST_WORKERS = 4  # each holds a copy of the crops
_EDGE_WEIGHT = 0.5


class _Stream(torch.utils.data.IterableDataset):
    def __init__(self, sets: Sequence[Sequence[Crop]], n_steps: int) -> None:
        self._sets, self._n_renders = sets, min(_MOST_RENDERS, 10 * n_steps)

    def __iter__(self) -> Iterator[tuple[NDArray, dict[str, NDArray]]]:
        cv2.setNumThreads(0)
        worker = torch.utils.data.get_worker_info()
        assert worker is not None
        sampler = Sampler(self._sets, self._n_renders // worker.num_workers, worker.id)
        while views := sampler.draw(_BATCH):
            yield views.pixels, views.targets


def batches(
    sets: Sequence[Sequence[Crop]], n_steps: int, device: str
) -> Iterator[tuple[torch.Tensor, vit.Tensors]]:
    n_workers = min(max(cpu_count() - 1, 1), _MOST_WORKERS)
    stream = iter(torch.utils.data.DataLoader(_Stream(sets, n_steps), None, num_workers=n_workers))
    for _ in track(range(n_steps), "Adapting the encoder"):
        pixels, targets = next(stream)
        yield pixels.to(device), {task: rows.to(device) for task, rows in targets.items()}


def adapt(
    folder: Path, sets: Sequence[Sequence[Crop]], n_steps: int, device: str
) -> dict[str, NDArray]:
    """Each task has a linear probe, which is thrown away afterwards."""
    require_device(device)
    torch.manual_seed(0)
    probes = torch.nn.Linear(FEATURE_SIZE, sum(BIN_COUNTS.values()), device=device)
    weights = vit.read_weights(folder, N_LAYERS, CROP_PX)
    adapter = Adapter(weights, probes.parameters(), n_steps, device)
    for pixels, targets in batches(sets, n_steps, device):
        logits = probes(adapter.features(pixels)).split(list(BIN_COUNTS.values()), dim=1)
        losses = [
            (_EDGE_WEIGHT if task in EDGES else 1) * _surprise(each.log_softmax(1), targets[task])
            for task, each in zip(BIN_COUNTS, logits, strict=True)
        ]
        adapter.step(torch.stack(losses).sum())
    return adapter.arrays()


def _surprise(log_p: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """A label that leaves several bins open is shared among them as the probe sees fit."""
    is_open = targets.sum(dim=1, keepdim=True) > 1.01
    shares = torch.where(is_open, targets * (log_p.detach().exp() + 1e-6), targets)
    return -(shares / shares.sum(dim=1, keepdim=True).clamp(min=1e-9) * log_p).sum(dim=1).mean()
