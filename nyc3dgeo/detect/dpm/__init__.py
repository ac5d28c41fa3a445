"""The viewpoint-aware deformable part model of NYC3DCars, section 4. It needs no download."""

from pathlib import Path

SHIPPED = "dpm"


def is_dpm(detector: str) -> bool:
    """Whether --detector names the shipped model, or a file that `train dpm` wrote."""
    return detector.lower() == SHIPPED or detector.lower().endswith(".npz")


def model_file(detector: str) -> Path:
    shipped = Path(__file__).parents[1] / "weights" / "dpm.npz"
    return shipped if detector.lower() == SHIPPED else Path(detector).expanduser()
