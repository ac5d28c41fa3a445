"""What running a converted detector needs to know about the original."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from nyc3dgeo.errors import ModelError

CLASSES = ("car", "truck", "bus")

_SMALLEST_SIDE_PX = 64


@dataclass(frozen=True)
class DetectorSettings:
    # For each of CLASSES, the columns of the logits that mean it.
    class_columns: list[list[int]]
    # DETR shares probability among its classes and "no object"; RT-DETR scores each class alone.
    softmax: bool
    # Whether its boxes are known to keep their accuracy in bfloat16 and int8.
    allows_rounding: bool
    shortest_edge_px: int
    longest_edge_px: int
    # Width and height, for a network that takes one size only.
    fixed_size_px: list[int] | None
    # The columns that mean a person, on foot or riding.
    person_columns: list[int] = field(default_factory=list)

    def input_size_px(self, width_px: int, height_px: int) -> tuple[int, int]:
        """The width and height that a photo is scaled to."""
        if self.fixed_size_px:
            return self.fixed_size_px[0], self.fixed_size_px[1]
        scale = min(
            self.shortest_edge_px / min(width_px, height_px),
            self.longest_edge_px / max(width_px, height_px),
        )
        return (
            max(round(width_px * scale), _SMALLEST_SIDE_PX),
            max(round(height_px * scale), _SMALLEST_SIDE_PX),
        )

    def write(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=2))

    @classmethod
    def read(cls, path: Path) -> DetectorSettings:
        try:
            return cls(**json.loads(path.read_text()))
        except (OSError, ValueError, TypeError) as error:
            raise ModelError(
                f"The converted model in {path.parent} is damaged. Delete that folder to have it "
                "converted again."
            ) from error
