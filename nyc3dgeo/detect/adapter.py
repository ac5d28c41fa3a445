"""A low-rank adapter for DINOv2 while it is being trained."""

from collections.abc import Iterable, Iterator

import torch
from numpy.typing import NDArray
from torch.nn.attention import SDPBackend, sdpa_kernel

from nyc3dgeo.detect import vit

_RANK = 32
_LEARNING_RATE = 1e-3


class Adapter:
    def __init__(
        self,
        weights: vit.Tensors,
        probes: Iterable[torch.Tensor],
        n_steps: int,
        device: str,
        learning_rate: float = _LEARNING_RATE,
    ) -> None:
        """`probes` are trained along with it, and are not part of it."""
        self._weights = {name: tensor.to(device) for name, tensor in weights.items()}
        self._tensors = {k: v.to(device).requires_grad_() for k, v in _untrained(weights)}
        changes = [tensor for name, tensor in self._tensors.items() if name.endswith("change")]
        factors = [tensor for name, tensor in self._tensors.items() if not name.endswith("change")]
        groups = [{"params": [*factors, *probes]}, {"params": changes}]
        self._optimiser = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)
        rates = [learning_rate, learning_rate / 10]
        self._schedule = torch.optim.lr_scheduler.OneCycleLR(
            self._optimiser, rates, total_steps=n_steps + 1, pct_start=0.08
        )

    def features(self, pixels: torch.Tensor) -> torch.Tensor:
        weights = self._tensors | {
            name: each.bfloat16() if each.ndim == 2 else each + self._tensors[f"{name}.change"]
            for name, each in self._weights.items()
        }
        # On a CPU and so few tokens, the fused attention is several times slower to differentiate.
        kernel = SDPBackend.EFFICIENT_ATTENTION if pixels.is_cuda else SDPBackend.MATH
        with torch.autocast(pixels.device.type, torch.bfloat16), sdpa_kernel(kernel):
            return vit.features(weights, pixels)

    def step(self, loss: torch.Tensor) -> None:
        self._optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._tensors.values(), 1.0)
        self._optimiser.step()
        self._schedule.step()

    def arrays(self) -> dict[str, NDArray]:
        return {name: each.detach().half().cpu().numpy() for name, each in self._tensors.items()}


def _untrained(weights: vit.Tensors) -> Iterator[tuple[str, torch.Tensor]]:
    for name, tensor in weights.items():
        if tensor.ndim == 2:
            n_inputs = tensor.shape[1]
            yield f"{name}.up", torch.zeros(len(tensor), _RANK)
            yield f"{name}.down", torch.randn(_RANK, n_inputs) / n_inputs**0.5 / 2
        else:
            yield f"{name}.change", torch.zeros(tensor.shape)
