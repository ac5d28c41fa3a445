"""Checkpoints as torch modules that take raw pixels: to convert for a CPU, or to run on a GPU."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from numpy.typing import NDArray

from nyc3dgeo.detect import checkpoint
from nyc3dgeo.detect.runtime import Network
from nyc3dgeo.detect.settings import CLASSES, DetectorSettings
from nyc3dgeo.errors import ModelError

_LABELS = {
    "car": {"car", "automobile", "vehicle", "taxi", "sedan", "suv", "minivan", "van"},
    "truck": {"truck", "lorry", "pickup", "pickup truck"},
    "bus": {"bus", "coach"},
    "person": {"person", "people", "pedestrian", "rider", "cyclist", "motorcyclist", "human"},
}
_IMAGENET_MEAN = (0.485, 0.456, 0.406)
_IMAGENET_STD = (0.229, 0.224, 0.225)
# Their processors only scale pixels to [0, 1] unless told otherwise.
_UNNORMALISED_TYPES = ("rt_detr", "rt_detr_v2", "d_fine")


class DetectorModule(torch.nn.Module):
    """Takes (N, height, width, 3) uint8, so that normalising is part of the converted network."""

    def __init__(self, model: Any, preprocessing: dict[str, Any]) -> None:
        super().__init__()
        self.model = model
        mean, std = torch.zeros(3), torch.ones(3)
        if preprocessing.get("do_normalize", model.config.model_type not in _UNNORMALISED_TYPES):
            mean += torch.tensor(preprocessing.get("image_mean", _IMAGENET_MEAN))
            std *= torch.tensor(preprocessing.get("image_std", _IMAGENET_STD))
        rescales = preprocessing.get("do_rescale", True)
        factor = preprocessing.get("rescale_factor", 1 / 255) if rescales else 1.0
        self.register_buffer("offset", (mean / factor).view(1, 3, 1, 1))
        self.register_buffer("gain", (factor / std).view(1, 3, 1, 1))

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        normalised = (pixels.permute(0, 3, 1, 2).float() - self.offset) * self.gain
        output = self.model(pixel_values=normalised)
        return output.logits, output.pred_boxes


def load_detector_module(source: str, folder: Path) -> tuple[DetectorModule, DetectorSettings]:
    config = checkpoint.read_config(source, folder)
    if type(config) not in transformers.MODEL_FOR_OBJECT_DETECTION_MAPPING:
        raise ModelError(
            f"{source} is a {config.model_type} model, not an object detector. Choose one that "
            "Hugging Face lists under object detection, such as facebook/detr-resnet-50."
        )
    class_columns = _class_columns(source, config.id2label)
    people = _columns("person", config.id2label)
    model = checkpoint.load(source, folder, config, transformers.AutoModelForObjectDetection)
    preprocessing = checkpoint.read_preprocessing(folder)
    module, sizes = DetectorModule(model, preprocessing).eval(), _input_sizes(preprocessing)
    with torch.no_grad():
        logits, _ = module(noise(*(sizes["fixed_size_px"] or (320, 256))))
    # Detectors that refine their boxes layer by layer would round them at every layer.
    allows_rounding = config.model_type == "detr"
    softmax = logits.shape[-1] > config.num_labels
    return module, DetectorSettings(
        class_columns, softmax, allows_rounding, **sizes, person_columns=people
    )


def require_device(device: str) -> None:
    try:
        torch.zeros(1, device=device)
    except (RuntimeError, AssertionError) as error:
        raise ModelError(
            f"torch cannot use the device {device!r} ({checkpoint.first_line(error)}). Install a "
            "build of torch for your GPU, or leave out --device to run on the CPU."
        ) from error


def on_device(module: torch.nn.Module, device: str) -> Network:
    module.to(device)

    @torch.inference_mode()
    def run(pixels: NDArray) -> Sequence[NDArray]:
        outputs = module(torch.tensor(pixels, device=device))
        return [output.cpu().numpy() for output in outputs]

    return run


def noise(width_px: int, height_px: int) -> torch.Tensor:
    seeded = torch.Generator().manual_seed(0)
    return torch.randint(256, (1, height_px, width_px, 3), generator=seeded, dtype=torch.uint8)


def _columns(kind: str, labels: dict[int, str]) -> list[int]:
    names = {int(column): name.lower().replace("_", " ").strip() for column, name in labels.items()}
    return [column for column in names if names[column] in _LABELS[kind]]


def _class_columns(source: str, labels: dict[int, str]) -> list[list[int]]:
    columns = [_columns(kind, labels) for kind in CLASSES]
    if not any(columns):
        raise ModelError(
            f"{source} has no vehicle class: its labels begin {list(labels.values())[:5]}. Choose "
            "a detector of cars, trucks or buses, or name them so under id2label in config.json."
        )
    return columns


def _input_sizes(preprocessing: dict[str, Any]) -> dict[str, Any]:
    size = preprocessing.get("size") or {}
    if isinstance(size, int):
        size = {"shortest_edge": size, "longest_edge": preprocessing.get("max_size")}
    elif isinstance(size, list):
        size = {"width": size[0], "height": size[1]}
    bounds = [size[key] for key in ("max_width", "max_height") if size.get(key)]
    return {
        "shortest_edge_px": size.get("shortest_edge") or min(bounds, default=800),
        "longest_edge_px": size.get("longest_edge") or max(bounds, default=1333),
        "fixed_size_px": [size["width"], size["height"]] if size.get("width") else None,
    }
