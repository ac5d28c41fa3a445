"""A pattern to learn: a dial whose hand shows the azimuth, on a cluttered ground."""

import cv2
import numpy as np
from PIL import Image

from nyc3dgeo.detect.crop_sets import Crop
from nyc3dgeo.detect.dpm.examples import Backdrop, Examples

NO_BOXES = np.empty((0, 4))


def clutter(random, width=200, height=120):
    image = random.integers(100, 130, (height, width, 3), dtype=np.uint8)
    for _ in range(width * height // 1200):
        start, end = random.integers(0, (width, height), (2, 2)).tolist()
        cv2.line(image, start, end, random.integers(0, 255, 3).tolist(), 2)
    return image


def plant(image, x, y, tall, azimuth_deg):
    wide = round(1.4 * tall)
    image[y : y + tall, x : x + wide] = 20
    centre = np.array([x + wide / 2, y + tall / 2])
    tip = centre + 0.45 * tall * np.array([-np.sin(a := np.radians(azimuth_deg)), np.cos(a)])
    ends = np.rint([centre - 0.5, tip - 0.5]).astype(int).tolist()
    cv2.line(image, *ends, (250, 250, 250), max(tall // 10, 2), cv2.LINE_AA)
    return np.array([x, y, x + wide, y + tall], float)


def crop(random, azimuth_deg, is_known=True):
    image = clutter(random, 90, 70)
    box = plant(image, 17, 15, int(random.integers(36, 44)), azimuth_deg)
    known_deg = azimuth_deg if is_known else np.nan
    return Crop(image, box, known_deg, (), np.full(3, np.nan), f"{random.random()}")


def crops(random, per_bin):
    """The bins from the front round to the rear. Mirroring must teach the other side."""
    return [crop(random, 22.5 * own) for own in range(9) for _ in range(per_bin)]


def examples(seed, per_bin=10, n_photos=6):
    random = np.random.default_rng(seed)
    backdrops = [Backdrop(clutter(random), NO_BOXES, NO_BOXES) for _ in range(n_photos)]
    for each in backdrops:  # or any dark corner would pass for the dial
        each.image[
            random.integers(20, 50) :, random.integers(20, 60) : random.integers(130, 180)
        ] = 20
    return Examples(crops(random, per_bin), backdrops)


def write_folders(folder, per_bin=14):
    """The arguments of `train dpm` for them."""
    learned = examples(0, per_bin)
    for name in ("crops/images", "street"):
        (folder / name).mkdir(parents=True)
    lines = ["file,azimuth_deg,x1,y1,x2,y2"]
    for number, each in enumerate(learned.crops):
        Image.fromarray(each.image).save(folder / f"crops/images/{number}.png")
        lines.append(",".join(map(str, (f"{number}.png", each.azimuth_deg, *each.box))))
    (folder / "crops/labels.csv").write_text("\n".join(lines))
    for number, each in enumerate(learned.backdrops):
        Image.fromarray(each.image).save(folder / f"street/{number}.png")
    return folder / "crops", "--negatives", folder / "street", "--all-labelled"
