"""Convert a checkpoint for OpenVINO. `cache` runs this module as a process of its own."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from nyc3dgeo.detect import checkpoint
from nyc3dgeo.detect.cache import ERROR_FILE, NETWORK_FILE, SETTINGS_FILE
from nyc3dgeo.detect.encoder import POOLING, TOKEN_SIZE
from nyc3dgeo.detect.pixels import CROP_PX
from nyc3dgeo.detect.runtime import compile_network, import_openvino
from nyc3dgeo.detect.settings import CLASSES, DetectorSettings
from nyc3dgeo.errors import ModelError

_LABELS = {
    "car": {"car", "automobile", "vehicle", "taxi", "sedan", "suv", "minivan", "van"},
    "truck": {"truck", "lorry", "pickup", "pickup truck"},
    "bus": {"bus", "coach"},
}
_IMAGENET_MEAN = (0.485, 0.456, 0.406)
_IMAGENET_STD = (0.229, 0.224, 0.225)
# Their processors only scale pixels to [0, 1] unless told otherwise.
_UNNORMALISED_TYPES = ("rt_detr", "rt_detr_v2", "d_fine")


class _FromPixels(torch.nn.Module):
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

    def normalised(self, pixels: torch.Tensor) -> torch.Tensor:
        return (pixels.permute(0, 3, 1, 2).float() - self.offset) * self.gain


class _Detector(_FromPixels):
    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        output = self.model(pixel_values=self.normalised(pixels))
        return output.logits, output.pred_boxes


class _Encoder(_FromPixels):
    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        output = self.model(pixel_values=self.normalised(pixels), output_hidden_states=True)
        pooled = [output.last_hidden_state[:, :1]]
        for layer, weights in POOLING.items():
            patches = output.hidden_states[layer][:, 1:]
            normalised = torch.nn.functional.layer_norm(patches, (TOKEN_SIZE,))
            pooled.append(torch.from_numpy(weights) @ normalised)
        return torch.cat(pooled, dim=1).flatten(1)


def convert_encoder(source: str, folder: Path, out: Path) -> None:
    config = checkpoint.read_config(source, folder)
    model = checkpoint.load(source, folder, config, transformers.AutoModel)
    module = _Encoder(model, checkpoint.read_preprocessing(folder))
    _save(module, _noise(CROP_PX, CROP_PX).repeat(2, 1, 1, 1), [-1, CROP_PX, CROP_PX, 3], out)


def convert_detector(source: str, folder: Path, out: Path) -> None:
    config = checkpoint.read_config(source, folder)
    if type(config) not in transformers.MODEL_FOR_OBJECT_DETECTION_MAPPING:
        raise ModelError(
            f"{source} is a {config.model_type} model, not an object detector. Choose one that "
            "Hugging Face lists under object detection, such as facebook/detr-resnet-50."
        )
    class_columns = _class_columns(source, config.id2label)
    model = checkpoint.load(source, folder, config, transformers.AutoModelForObjectDetection)
    preprocessing = checkpoint.read_preprocessing(folder)
    module = _Detector(model, preprocessing)
    settings = DetectorSettings(
        class_columns,
        softmax=False,
        # Detectors that refine their boxes layer by layer would round them at every layer.
        allows_bfloat16=config.model_type == "detr",
        **_input_sizes(preprocessing),
    )
    if settings.fixed_size_px is None and not _save_for_any_size(module, out):
        settings = replace(settings, fixed_size_px=list(settings.input_size_px(4, 3)))
    example = _noise(*(settings.fixed_size_px or (320, 256)))
    if settings.fixed_size_px:
        _save(module, example, list(example.shape), out)
    logits, _ = module(example)
    replace(settings, softmax=logits.shape[-1] > config.num_labels).write(out / SETTINGS_FILE)


def _class_columns(source: str, labels: dict[int, str]) -> list[list[int]]:
    names = {int(column): name.lower().replace("_", " ").strip() for column, name in labels.items()}
    columns = [[column for column in names if names[column] in _LABELS[kind]] for kind in CLASSES]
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


def _save_for_any_size(module: _Detector, out: Path) -> bool:
    """False if tracing froze the example's size into the network, as a second size reveals."""
    other = _noise(288, 416)
    try:
        _save(module, _noise(320, 256), [1, -1, -1, 3], out)
        boxes = compile_network(out / NETWORK_FILE, "f32", tuple(other.shape))(other.numpy())[1]
    except Exception:  # Each of torch and OpenVINO has many ways to say so.
        return False
    expected = module(other)[1].numpy()
    # Sorted, because queries that tie may come out in either order.
    return boxes.shape == expected.shape and np.allclose(
        np.sort(boxes, axis=1), np.sort(expected, axis=1), atol=1e-3
    )


def _save(module: torch.nn.Module, example: torch.Tensor, shape: list[int], out: Path) -> None:
    openvino = import_openvino()
    network = openvino.convert_model(module.eval(), example_input=example, input=shape)
    openvino.save_model(network, out / NETWORK_FILE, compress_to_fp16=False)


def _noise(width_px: int, height_px: int) -> torch.Tensor:
    seeded = torch.Generator().manual_seed(0)
    return torch.randint(256, (1, height_px, width_px, 3), generator=seeded, dtype=torch.uint8)


def _main(role: str, source: str, out: Path) -> int:
    messages, sys.stdout = sys.stdout, sys.stderr

    def announce(message: str) -> None:
        print(message, file=messages, flush=True)

    try:
        folder = checkpoint.fetch(source, announce)
        announce(f"Converting {source} for this CPU. This happens once...")
        with torch.no_grad():
            (convert_detector if role == "detector" else convert_encoder)(source, folder, out)
    except ModelError as error:
        problem = str(error)
    except Exception as error:  # A checkpoint can be wrong in more ways than can be listed.
        problem = (
            f"{source} cannot be converted ({checkpoint.first_line(error)}). Check that it is "
            "complete and that transformers loads it, or choose another model."
        )
    else:
        return 0
    (out / ERROR_FILE).write_text(problem)
    return 1


if __name__ == "__main__":
    sys.exit(_main(sys.argv[1], sys.argv[2], Path(sys.argv[3])))
