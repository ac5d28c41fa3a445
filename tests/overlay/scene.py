"""A street whose picture can be worked out on paper.

The camera stands 2 m above the origin and looks north, with f = 400 px on 400 × 300 px. So the
point (x, y, z) is at the pixel (200 + 400 x / y, 150 + 400 (2 - z) / y).
"""

import numpy as np
import pandas as pd
import pytest
import shapely
from PIL import Image

from nyc3dgeo.overlay.classes import CLASSES
from nyc3dgeo.pipeline.overlay import draw_overlays
from nyc3dgeo.shapes.catalogue import shape_named
from tests.street import ewkt, load, lonlat, write_photo, write_vector

NAMES = {each.code: each.name for each in CLASSES.values()}


class Scene:
    def __init__(self, conn, folder):
        self.conn, self.folder, self.out = conn, folder, folder / "out"
        self.rows = []

    def photo(self, name="a.png", at=(0, 0), size=(400, 300), orientation=1, time=None, **camera):
        tags = {"DateTimeOriginal": time} if time else {}
        write_photo(self.folder / "photos" / name, size, len(self.rows), orientation, **tags)
        self.rows.append(
            dict(zip(("lon", "lat"), lonlat(*at), strict=True))
            | {"photo": name, "height_above_ground_m": 2, "focal_px": 400}
            | dict.fromkeys(("heading_deg", "pitch_deg", "roll_deg"), 0)
            | camera
        )
        pd.DataFrame(self.rows).to_csv(self.folder / "cameras.csv", index=False)
        load(self.conn, "photos", self.folder / "photos", cameras=self.folder / "cameras.csv")
        return self

    def layer(self, kind, /, *boxes, **columns):
        shapes = [shapely.box(*each) if isinstance(each, tuple) else each for each in boxes]
        load(self.conn, kind, write_vector(self.folder / f"{kind}.gpkg", shapes, **columns))
        return self

    def vehicle(self, x, y, shape, size_m=(4, 2, 2), score=0.9, photo="a.png"):
        """Broadside to the camera. Returns the sighting's id."""
        ((key,),) = self.conn.execute(
            """INSERT INTO sighting (photo_id, method, type, shape, geom, footprint, heading_deg,
                                     length_m, width_m, height_m, error_m, score, below_camera_m)
               SELECT id, 'fit', %s, %s, geom, ST_Expand(geom, 1), 90, %s, %s, %s, 1, %s, 2
               FROM photo, CAST(%s AS geometry) AS geom WHERE name = %s RETURNING id""",
            [shape_named(shape).type, shape, *size_m, score, ewkt(shapely.Point(x, y)), photo],
        )
        return key

    def draw(self, *photos, out=None, **options):
        return draw_overlays(self.conn, out or self.out, photos, **options)

    def labels(self, **options):
        """The class of each pixel of the only photo, by name."""
        (path,) = self.draw(kinds="labels", **options).files
        return np.vectorize(NAMES.get)(read(path))


def read(path):
    with Image.open(path) as image:
        return np.asarray(image)


def span(line, name):
    """The first pixel of a class in a row or a column, and the one after its last."""
    found = np.flatnonzero(line == name)
    assert len(found) == np.ptp(found) + 1, f"{name} is in pieces"
    return int(found[0]), int(found[-1]) + 1


def near(*pixels):
    return pytest.approx(pixels, abs=1)
