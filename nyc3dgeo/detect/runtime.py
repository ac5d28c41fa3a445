"""OpenVINO, with its telemetry off. Import it through this module only."""

import platform
import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

from joblib import cpu_count
from numpy.typing import NDArray

from nyc3dgeo.errors import ModelError

# Takes (N, height, width, 3) uint8 pixels. Several threads may call it at once.
Network = Callable[[NDArray], Sequence[NDArray]]

# Photos side by side use the cores better than one photo across them, but each needs memory.
_MOST_STREAMS = 4
# At its first array, OpenVINO lets go of the GIL while it initialises a C++ static. A second thread
# would wait for that static with the GIL held, for ever.
_CONVERTING = Lock()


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


def n_streams() -> int:
    """How many photos to work on at once."""
    return min(cpu_count(), _MOST_STREAMS)


def fastest_precision() -> str:
    """bfloat16 on a CPU that computes in it natively, else float32."""
    native = _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    return "bf16" if "BF16" in native else "f32"


def has_fast_int8() -> bool:
    return platform.machine() == "x86_64"


def compile_network(path: Path, precision: str, shape: tuple[int, ...] | None = None) -> Network:
    """A fixed input `shape` lets OpenVINO fold and fuse more of it."""
    settings = {
        "INFERENCE_PRECISION_HINT": precision,
        "NUM_STREAMS": n_streams(),
        "INFERENCE_NUM_THREADS": cpu_count(),
        # Pinned threads would pile several workers onto the same cores.
        "ENABLE_CPU_PINNING": False,
    }
    try:
        network = _core().read_model(path)
        if shape is not None:
            network.reshape(list(shape))
        compiled = _core().compile_model(network, "CPU", settings)
    except RuntimeError as error:
        cause = str(error).strip().splitlines()[-1]
        raise ModelError(
            f"OpenVINO cannot run the converted model {path} ({cause}). "
            f"Delete {path.parent} to have it converted again."
        ) from error
    idle: list[Any] = []

    def run(pixels: NDArray) -> Sequence[NDArray]:
        try:
            request = idle.pop()
        except IndexError:
            request = compiled.create_infer_request()
        # The pixels are copied: OpenVINO's threads would need the GIL to let go of our array.
        with _CONVERTING:
            request.start_async(pixels, share_inputs=False)
        request.wait()
        with _CONVERTING:
            outputs = [tensor.data.copy() for tensor in request.output_tensors]
        idle.append(request)
        return outputs

    return run
