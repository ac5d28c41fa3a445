from dataclasses import replace

import numpy as np
import pytest

from nyc3dgeo.geometry.camera import Camera, Lens, rotation_from_angles
from nyc3dgeo.geometry.vehicle import angle_between_deg
from nyc3dgeo.match.fit import Fitter
from nyc3dgeo.match.glimpse import Glimpse
from nyc3dgeo.shapes.catalogue import shape_named
from nyc3dgeo.shapes.raster import PosedShape, render_vehicles
from tests.match.studio import BLUE, RED, YELLOW, glimpse_of, painted, posed


@pytest.mark.parametrize(
    ("name", "azimuth_deg"), [("midsize_sedan", 130), ("pickup", 50), ("high_van", 300)]
)
def test_edges_correct_a_wrong_shape_turn_and_box(name, azimuth_deg):
    true = posed(name, azimuth_deg)
    start = replace(
        true,
        shape=shape_named("compact_hatchback"),
        angles_deg=true.angles_deg + np.array([6, -4, 0]),
        box=true.box + np.array([3, -2, 3, -2]),
    )
    glimpse = glimpse_of(painted(true, YELLOW), start)

    fitted = Fitter(glimpse).fit()

    assert fitted.shape.type == true.shape.type
    assert np.abs(fitted.angles_deg - true.angles_deg).max() < 3
    assert fitted.box - glimpse.starts[0].box == pytest.approx([-3, 2, -3, 2], abs=1.5)


@pytest.mark.parametrize("distortion", [0.0, -0.2])
def test_a_placed_vehicle_is_cut_out_at_its_pose_without_the_one_in_front(distortion):
    lens = replace(Lens.centred(900, 500, 600), distortion=(distortion, *[0.0] * 7))
    camera = Camera(lens, np.array([500_000.0, 4e6, 4]), rotation_from_angles(0, -8, 5))
    ground = camera.position * (1, 1, 0)
    vehicle = PosedShape(shape_named("minivan"), ground + np.array([8, 16, 0]), 0.3, paint=RED)
    other = PosedShape(shape_named("large_suv"), ground + np.array([4.4, 12, 0]), 1.2, paint=BLUE)
    rendering = render_vehicles(camera, [vehicle, other])
    own = np.argwhere(rendering.instance == 0)[:, ::-1]
    box = np.concatenate([own.min(axis=0), own.max(axis=0) + 1])

    glimpse = Glimpse.in_photo(rendering.colour, camera, box, vehicle, [other])

    (start,) = glimpse.starts
    silhouette = start.drawn(glimpse.is_clear.shape).drawn
    red, _, blue = np.moveaxis(glimpse.image.astype(int), 2, 0)
    is_red, is_blue = red > 3 * blue + 20, blue > 3 * red + 20
    # From the vehicle the camera bears 243.4° anticlockwise from east, and its nose 17.2°.
    assert angle_between_deg(start.angles_deg[0], 226.2) < 0.5
    assert silhouette[is_red].mean() > 0.97
    assert (is_blue & silhouette).sum() > 200
    assert not (is_blue & glimpse.may_be_own).any()
