"""The plain alternative: DETR alone, through transformers, one photo after another.

Usage: python -m benchmarks.transformers_loop PHOTOS OUT.json
"""

import json
import sys
from pathlib import Path

import torch
import transformers
from PIL import Image

from nyc3dgeo.detect import DEFAULT_DETECTOR, checkpoint

VEHICLES = ("car", "truck", "bus")


def main(photos: Path, out: Path) -> None:
    folder = checkpoint.fetch(DEFAULT_DETECTOR, print)
    config = checkpoint.read_config(DEFAULT_DETECTOR, folder)
    model = checkpoint.load(DEFAULT_DETECTOR, folder, config, transformers.DetrForObjectDetection)
    processor = transformers.DetrImageProcessorPil.from_pretrained(folder)
    rows = []
    for path in sorted(photos.rglob("*.jpg")):
        image = Image.open(path).convert("RGB")
        with torch.inference_mode():
            output = model(**processor(images=image, return_tensors="pt"))
        (found,) = processor.post_process_object_detection(output, 0.05, [image.size[::-1]])
        rows += [
            [path.relative_to(photos).as_posix(), box.tolist(), score.item()]
            for box, score, label in zip(
                found["boxes"], found["scores"], found["labels"], strict=True
            )
            if config.id2label[label.item()] in VEHICLES
        ]
    out.write_text(json.dumps(rows))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
