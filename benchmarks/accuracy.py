"""Accuracy of both methods on labelled scenes, on the same detections.

Usage: python -m benchmarks.accuracy SCENE...
"""

import sys
from pathlib import Path

from benchmarks.scenes import each_scene
from nyc3dgeo.cli.printing import print_figures
from nyc3dgeo.pipeline.evaluate import ablate

if __name__ == "__main__":
    for name, conn in each_scene(list(map(Path, sys.argv[1:]))):
        print(f"\n{name}")
        print_figures(ablate(conn))
