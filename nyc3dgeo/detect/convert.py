"""Convert a checkpoint for OpenVINO. `cache` runs this module as a process of its own."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageEnhance

from nyc3dgeo.detect import checkpoint
from nyc3dgeo.detect.cache import ERROR_FILE, NETWORK_FILE, PATCHES, SETTINGS_FILE
from nyc3dgeo.detect.modules import DetectorModule, load_detector_module, noise
from nyc3dgeo.detect.perceptron import read_adapter
from nyc3dgeo.detect.runtime import compile_network, has_fast_int8, import_openvino
from nyc3dgeo.detect.vit import AdaptedEncoder, PatchEncoder
from nyc3dgeo.errors import ModelError

# One of our renders sets the int8 ranges, so that no result depends on the user's first photos.
_STREET = Path(__file__).parent / "weights" / "street.jpg"


def convert_encoder(module: AdaptedEncoder | PatchEncoder, out: Path) -> None:
    example = noise(module.side_px, module.side_px).repeat(2, 1, 1, 1)
    _save(_exported(module, example, [-1, module.side_px, module.side_px, 3]), out)


def convert_detector(source: str, folder: Path, out: Path) -> None:
    module, settings = load_detector_module(source, folder)
    network = None if settings.fixed_size_px else _exported_for_any_size(module, out)
    if network is None:
        size_px = settings.fixed_size_px or list(settings.input_size_px(4, 3))
        settings, example = replace(settings, fixed_size_px=size_px), noise(*size_px)
        network = _exported(module, example, list(example.shape))
    elif settings.allows_rounding and has_fast_int8():
        network = _with_int8_backbone(network)
    _save(network, out)
    settings.write(out / SETTINGS_FILE)


def _exported_for_any_size(module: DetectorModule, scratch: Path) -> Any:
    """None if exporting froze the example's size into the network, as a second size reveals."""
    other = noise(291, 413)
    try:
        network = _exported(module, noise(320, 256), [1, -1, -1, 3])
        _save(network, scratch)
        _, boxes = compile_network(scratch / NETWORK_FILE, "f32", tuple(other.shape))(other.numpy())
    except Exception:  # Each of torch and OpenVINO has many ways to say so.
        return None
    expected = module(other)[1].numpy()
    # Sorted, because queries that tie may come out in either order.
    agrees = boxes.shape == expected.shape and np.allclose(
        np.sort(boxes, axis=1), np.sort(expected, axis=1), atol=1e-3
    )
    return network if agrees else None


def _with_int8_backbone(network: Any) -> Any:
    import nncf  # only now is OpenVINO's telemetry off

    with Image.open(_STREET) as render:
        street = ImageEnhance.Contrast(render).enhance(1.6)  # as harsh as sunlight
    views = [np.array(view)[None] for view in (street, street.reduce(2))]
    return nncf.quantize(
        network,
        nncf.Dataset(views),
        subset_size=len(views),
        ignored_scope=nncf.Scope(names=_outside_backbone(network), validate=False),
        # Seven-bit weights cannot overflow on a CPU without VNNI.
        advanced_parameters=nncf.AdvancedQuantizationParameters(
            overflow_fix=nncf.OverflowFix.ENABLE, disable_bias_correction=True
        ),
    )


def _outside_backbone(network: Any) -> list[str]:
    """The names of the operations that lead to no convolution."""
    backbone, others = set(), []
    for operation in reversed(network.get_ordered_ops()):
        if operation.get_type_name() == "Convolution" or operation.name in backbone:
            backbone |= {value.get_node().name for value in operation.input_values()}
        else:
            others.append(operation.friendly_name)
    return others


def _exported(module: torch.nn.Module, example: torch.Tensor, shape: list[int]) -> Any:
    """A -1 in `shape` leaves that axis open."""
    open_axes = {axis: torch.export.Dim.AUTO for axis, size in enumerate(shape) if size == -1}
    program = torch.export.export(module.eval(), (example,), dynamic_shapes=(open_axes,))
    return import_openvino().convert_model(program, input=shape)


def _save(network: Any, out: Path) -> None:
    import_openvino().save_model(network, out / NETWORK_FILE, compress_to_fp16=False)


def _main(source: str, out: Path, use: str = "") -> int:
    messages, sys.stdout = sys.stdout, sys.stderr

    def announce(message: str) -> None:
        print(message, file=messages, flush=True)

    try:
        folder = checkpoint.fetch(source, announce)
        announce(f"Converting {source} for this CPU. This happens once...")
        with torch.no_grad():
            if use == PATCHES:
                convert_encoder(PatchEncoder(folder), out)
            elif use:
                convert_encoder(AdaptedEncoder(folder, read_adapter(Path(use))), out)
            else:
                convert_detector(source, folder, out)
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
    sys.exit(_main(sys.argv[1], Path(sys.argv[2]), *sys.argv[3:]))
