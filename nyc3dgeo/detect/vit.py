"""DINOv2 in torch: whole, or its first layers with a low-rank adapter.

It reads the checkpoint's tensors by name, because transformers renames its modules between
releases, and an adapter has to outlast that.
"""

from collections.abc import Mapping
from pathlib import Path

import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch.nn import functional

from nyc3dgeo.detect.pixels import CROP_PX, CUTOUT_PX, PATCH_PX

Tensors = dict[str, torch.Tensor]

_N_LAYERS, _N_HEADS = 12, 6
_PROJECTION = "embeddings.patch_embeddings.projection"
_POSITIONS = "embeddings.position_embeddings"
_MEAN, _STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def read_weights(folder: Path, n_layers: int, side_px: int) -> Tensors:
    weights = {
        name: tensor.float()
        for name, tensor in load_file(folder / "model.safetensors").items()
        if not name.startswith("encoder.") or int(name.split(".")[2]) < n_layers
    }
    del weights["embeddings.mask_token"]
    weights[f"{_PROJECTION}.weight"] = weights[f"{_PROJECTION}.weight"].flatten(1)
    first, patches = weights[_POSITIONS][0, :1], weights[_POSITIONS][0, 1:]
    side = round(len(patches) ** 0.5)
    grid = patches.T.reshape(1, -1, side, side)
    grid = functional.interpolate(grid, size=side_px // PATCH_PX, mode="bicubic")
    weights[_POSITIONS] = torch.cat([first, grid.flatten(2)[0].T])[None]
    return weights


def encoded(weights: Tensors, pixels: torch.Tensor) -> torch.Tensor:
    """Of (N, side, side, 3) square crops: the class token, then a token for each patch.

    In training, a matrix comes with the two factors of its change, which are cheaper kept apart.
    """

    def linear(inputs: torch.Tensor, name: str) -> torch.Tensor:
        outputs = functional.linear(inputs, weights[f"{name}.weight"], weights[f"{name}.bias"])
        if f"{name}.weight.up" not in weights:
            return outputs
        return outputs + inputs @ weights[f"{name}.weight.down"].T @ weights[f"{name}.weight.up"].T

    def normalised(tokens: torch.Tensor, name: str) -> torch.Tensor:
        gain, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
        return functional.layer_norm(tokens, gain.shape, gain, bias, eps=1e-6)

    side = pixels.shape[1] // PATCH_PX
    mean, std = torch.tensor([_MEAN, _STD], device=pixels.device) * 255
    grid = ((pixels.float() - mean) / std).reshape(-1, side, PATCH_PX, side, PATCH_PX, 3)
    patches = linear(grid.permute(0, 1, 3, 5, 2, 4).flatten(3).flatten(1, 2), _PROJECTION)
    first = weights["embeddings.cls_token"].expand(patches.shape[0], -1, -1)
    tokens = torch.cat([first, patches], dim=1) + weights[_POSITIONS]
    for index in range(sum(name.endswith("norm1.bias") for name in weights)):
        layer = f"encoder.layer.{index}"
        inner = normalised(tokens, f"{layer}.norm1")
        query, key, value = (
            linear(inner, f"{layer}.attention.attention.{role}")
            .unflatten(2, (_N_HEADS, -1))
            .transpose(1, 2)
            for role in ("query", "key", "value")
        )
        inner = functional.scaled_dot_product_attention(query, key, value).transpose(1, 2)
        inner = linear(inner.flatten(2), f"{layer}.attention.output.dense")
        tokens = tokens + inner * weights[f"{layer}.layer_scale1.lambda1"]
        inner = linear(normalised(tokens, f"{layer}.norm2"), f"{layer}.mlp.fc1")
        inner = linear(functional.gelu(inner), f"{layer}.mlp.fc2")
        tokens = tokens + inner * weights[f"{layer}.layer_scale2.lambda1"]
    return normalised(tokens, "layernorm")


def features(weights: Tensors, pixels: torch.Tensor) -> torch.Tensor:
    """The class token, the mean patch token, and how the patch tokens change across and down."""
    tokens, side = encoded(weights, pixels), pixels.shape[1] // PATCH_PX
    cells = tokens[:, 1:].unflatten(1, (side, side))
    ramp = torch.linspace(-2, 2, side, device=pixels.device)[:, None]
    slopes = [(cells.mean(dim=axis) * ramp).mean(dim=1) for axis in (1, 2)]
    return torch.cat([tokens[:, 0], cells.mean(dim=(1, 2)), *slopes], dim=1)


class _Encoder(torch.nn.Module):
    def __init__(self, weights: Tensors, side_px: int) -> None:
        super().__init__()
        self.side_px = side_px
        self._names, self.tensors = list(weights), torch.nn.ParameterList(weights.values())

    def weights(self) -> Tensors:
        return dict(zip(self._names, self.tensors, strict=True))


class AdaptedEncoder(_Encoder):
    """A matrix changes by the product of its `up` and `down`, and the rest by their `change`."""

    def __init__(self, folder: Path, adapter: Mapping[str, NDArray]) -> None:
        changes = {name: torch.tensor(array).float() for name, array in adapter.items()}
        n_layers = sum(name.endswith("norm1.bias.change") for name in adapter)
        weights = read_weights(folder, n_layers, CROP_PX)
        for name, tensor in weights.items():
            is_matrix = f"{name}.up" in changes
            tensor += (
                changes[f"{name}.up"] @ changes[f"{name}.down"]
                if is_matrix
                else changes[f"{name}.change"]
            )
        super().__init__(weights, CROP_PX)

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor]:
        return (features(self.weights(), pixels),)


class PatchEncoder(_Encoder):
    """The whole network as it was published, giving every token."""

    def __init__(self, folder: Path, side_px: int = CUTOUT_PX) -> None:
        super().__init__(read_weights(folder, _N_LAYERS, side_px), side_px)

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor]:
        return (encoded(self.weights(), pixels),)
