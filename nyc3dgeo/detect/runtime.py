"""OpenVINO, with its telemetry off. Import it through this module only."""

import sys
from functools import cache
from pathlib import Path
from typing import Any

from nyc3dgeo.errors import ModelError


@cache
def import_openvino() -> Any:
    # `import openvino` reports itself to Google Analytics and writes an identifier under ~/intel.
    # When the telemetry package cannot be imported, every release uses a stub in its place.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    return openvino


@cache
def _core() -> Any:
    return import_openvino().Core()


def fastest_precision() -> str:
    """bfloat16 on a CPU that computes in it natively, else float32."""
    native = _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    return "bf16" if "BF16" in native else "f32"


def compile_network(path: Path, precision: str, input_shape: tuple[int, ...] | None = None) -> Any:
    """A callable network. A fixed `input_shape` lets OpenVINO fold and fuse more of it."""
    try:
        network = _core().read_model(path)
        if input_shape is not None:
            network.reshape(list(input_shape))
        # Pinned threads would pile several workers onto the same cores.
        settings = {"INFERENCE_PRECISION_HINT": precision, "ENABLE_CPU_PINNING": False}
        return _core().compile_model(network, "CPU", settings)
    except RuntimeError as error:
        cause = str(error).strip().splitlines()[-1]
        raise ModelError(
            f"OpenVINO cannot run the converted model {path} ({cause}). "
            f"Delete {path.parent} to have it converted again."
        ) from error
