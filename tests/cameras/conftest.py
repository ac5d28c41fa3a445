import numpy as np
import pytest

from nyc3dgeo.pipeline.stored import read_photos
from tests.cameras.writers import GROUND_M, P_UTM, PHOTO, Shot, tagged_photo
from tests.street import ORIGIN, load, one, write_raster


@pytest.fixture
def shot(tmp_path):
    return Shot(tmp_path)


@pytest.fixture
def load_ground(conn, tmp_path):
    """Loads ground around P, which may climb eastward."""

    def load_it(grade=0.0):
        west, north = P_UTM - ORIGIN + (-100, 100)
        heights = np.tile(GROUND_M + grade * np.arange(-95, 100, 10), (20, 1))
        load(conn, "elevation", write_raster(tmp_path / "ground.tif", heights, west, north, 10))

    return load_it


@pytest.fixture
def load_shot(conn, tmp_path):
    """Loads a photo with the options that a `Shot` gave, and returns its stored camera."""

    def load_it(given, size=(1600, 1200), orientation=1, **more):
        options = given | more
        tagged_photo(tmp_path / "photos" / PHOTO, size, orientation, **options.pop("tags", {}))
        load(conn, "photos", tmp_path / "photos", **options)
        return read_photos(conn, [one(conn, "SELECT id FROM photos")]).cameras[0]

    return load_it
