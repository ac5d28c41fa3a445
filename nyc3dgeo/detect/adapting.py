"""Fine-tunes the encoder on the heads' tasks, by a low-rank adapter."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import torch
from joblib import cpu_count
from numpy.typing import NDArray
from torch.nn.attention import SDPBackend, sdpa_kernel

from nyc3dgeo.detect import vit
from nyc3dgeo.detect.crop_sets import Crop
from nyc3dgeo.detect.examples import Sampler
from nyc3dgeo.detect.modules import require_device
from nyc3dgeo.detect.pixels import CROP_PX
from nyc3dgeo.detect.tasks import BIN_COUNTS, EDGES, FEATURE_SIZE
from nyc3dgeo.progress import track

N_LAYERS = 8
_RANK = 32
_BATCH = 32
_LEARNING_RATE = 1e-3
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


class Learner:
    """The adapter, with a linear probe for each task that is thrown away afterwards."""

    def __init__(self, folder: Path, n_steps: int, device: str) -> None:
        require_device(device)
        torch.manual_seed(0)
        weights = vit.read_weights(folder, N_LAYERS, CROP_PX)
        self._weights = {name: tensor.to(device) for name, tensor in weights.items()}
        self.adapter = {k: v.to(device).requires_grad_() for k, v in _untrained(self._weights)}
        self._probes = torch.nn.Linear(FEATURE_SIZE, sum(BIN_COUNTS.values()), device=device)
        changes = [tensor for name, tensor in self.adapter.items() if name.endswith("change")]
        factors = [tensor for name, tensor in self.adapter.items() if not name.endswith("change")]
        groups = [{"params": [*factors, *self._probes.parameters()]}, {"params": changes}]
        self._optimiser = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)
        rates = [_LEARNING_RATE, _LEARNING_RATE / 10]
        self._schedule = torch.optim.lr_scheduler.OneCycleLR(
            self._optimiser, rates, total_steps=n_steps + 1, pct_start=0.08
        )

    def log_probabilities(self, pixels: torch.Tensor) -> vit.Tensors:
        weights = self.adapter | {
            name: tensor.bfloat16() if tensor.ndim == 2 else tensor + self.adapter[f"{name}.change"]
            for name, tensor in self._weights.items()
        }
        # On so few tokens the fused attention is several times slower to differentiate.
        with torch.autocast(pixels.device.type, torch.bfloat16), sdpa_kernel(SDPBackend.MATH):
            features = vit.features(weights, pixels)
        logits = self._probes(features).split(list(BIN_COUNTS.values()), dim=1)
        return {task: each.log_softmax(1) for task, each in zip(BIN_COUNTS, logits, strict=True)}

    def step(self, pixels: torch.Tensor, targets: vit.Tensors) -> None:
        losses = [
            (_EDGE_WEIGHT if task in EDGES else 1) * _surprise(log_p, targets[task])
            for task, log_p in self.log_probabilities(pixels).items()
        ]
        self._optimiser.zero_grad()
        torch.stack(losses).sum().backward()
        torch.nn.utils.clip_grad_norm_(self.adapter.values(), 1.0)
        self._optimiser.step()
        self._schedule.step()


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
    learner = Learner(folder, n_steps, device)
    for pixels, targets in batches(sets, n_steps, device):
        learner.step(pixels, targets)
    return {name: each.detach().half().cpu().numpy() for name, each in learner.adapter.items()}


def _untrained(weights: vit.Tensors) -> Iterator[tuple[str, torch.Tensor]]:
    for name, tensor in weights.items():
        if tensor.ndim == 2:
            n_inputs = tensor.shape[1]
            yield f"{name}.up", torch.zeros(len(tensor), _RANK)
            yield f"{name}.down", torch.randn(_RANK, n_inputs) / n_inputs**0.5 / 2
        else:
            yield f"{name}.change", torch.zeros(tensor.shape)


def _surprise(log_p: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """A label that leaves several bins open is shared among them as the probe sees fit."""
    is_open = targets.sum(dim=1, keepdim=True) > 1.01
    shares = torch.where(is_open, targets * (log_p.detach().exp() + 1e-6), targets)
    return -(shares / shares.sum(dim=1, keepdim=True).clamp(min=1e-9) * log_p).sum(dim=1).mean()
