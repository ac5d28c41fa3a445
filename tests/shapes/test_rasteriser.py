from dataclasses import replace

import numpy as np
import pytest

from nyc3dgeo.geometry.camera import Camera, Lens, rotation_from_angles
from nyc3dgeo.shapes.catalogue import shape_named
from nyc3dgeo.shapes.mesh import grid_mesh, joined
from nyc3dgeo.shapes.parts import PART_INDEX
from nyc3dgeo.shapes.raster import PosedShape, rasterise, render_vehicles

# One metre up, facing north: 10 m away, a metre is ten pixels and the axis is at pixel (100, 50).
CAMERA = Camera(Lens.centred(200, 100, 100), np.array([0, 0, 1.0]), rotation_from_angles(0, 0, 0))
EAST, NORTH, WEST, SOUTH = np.arange(4) * np.pi / 2


def wall(y, half_side=1.0):
    sides = (-half_side, half_side)
    return grid_mesh(np.array([[(x, y, 1 + z) for x in sides] for z in sides]), 0)


def ground(near_y, far_y):
    return grid_mesh(np.array([[(x, y, 0.0) for x in (-500, 500)] for y in (near_y, far_y)]), 0)


def sedan(y, yaw, **options):
    return PosedShape(shape_named("midsize_sedan"), (0, y, 0), yaw, **options)


def box_of(mask):
    rows, columns = np.nonzero(mask)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


def test_a_two_metre_wall_at_ten_metres_fills_twenty_pixels_square_without_a_seam():
    expected = np.full((100, 200), np.inf)
    expected[40:60, 90:110] = 10

    assert rasterise(CAMERA, wall(10)).depth == pytest.approx(expected)


def test_ground_that_passes_under_the_camera_has_its_perspective_depth_and_leaves_the_sky_empty():
    depth = rasterise(CAMERA, ground(-300, 300)).depth

    # The centre of row r is r + 0.5 - 50 pixels below the horizon.
    assert depth[59] == pytest.approx(100 / 9.5)
    assert depth[99] == pytest.approx(100 / 49.5)
    assert np.isinf(depth[:50]).all()


@pytest.mark.parametrize(("y", "drawn"), [(-10, 0), (0.04, 0), (0.06, 200 * 100)])
def test_only_what_lies_beyond_the_near_plane_is_drawn(y, drawn):
    assert rasterise(CAMERA, wall(y)).drawn.sum() == drawn


def test_the_near_plane_cuts_through_a_face():
    low_camera = replace(CAMERA, position=np.array([0, 0, 0.01]))

    # The ground is 0.05 m away at 20 pixels below the horizon.
    assert box_of(rasterise(low_camera, ground(-300, 300)).drawn) == [0, 50, 200, 70]


@pytest.mark.parametrize("order", [1, -1])
def test_the_nearer_face_wins_whichever_is_drawn_first(order):
    depth = rasterise(CAMERA, joined([wall(10), wall(20, half_side=4)][::order])).depth

    assert depth[50, [100, 115, 125]].tolist() == [10, 20, np.inf]


def test_an_occluder_hides_only_what_lies_behind_it():
    occluder = np.full((100, 200), 15.0)
    occluder[:, :100] = 5

    fragments = rasterise(CAMERA, wall(10), occluder)

    assert box_of(fragments.drawn) == box_of(np.isfinite(fragments.depth)) == [100, 40, 110, 60]


def test_interpolated_positions_are_perspective_correct():
    mesh = ground(-300, 300)
    fragments = rasterise(CAMERA, mesh)

    positions = fragments.image(fragments.interpolate(mesh.vertices), np.nan)

    assert positions[62, 149] == pytest.approx([0.495 * 8, 8, 0])


def test_barrel_distortion_draws_a_wall_smaller():
    lens = replace(CAMERA.lens, distortion=(-0.5, *(0.0,) * 7))

    drawn = rasterise(replace(CAMERA, lens=lens), wall(10, half_side=4)).drawn

    # The corners move in from 40 pixels to 40 * (1 - 0.5 * 0.32) = 33.6.
    assert box_of(drawn) == [66, 16, 134, 84]


@pytest.mark.parametrize(
    ("yaw", "seen", "hidden"),
    [
        (SOUTH, "grille", "rear_plate"),
        (NORTH, "left_tail_lamp", "left_headlamp"),
        (WEST, "left_front_door", "right_front_door"),
        (EAST, "right_front_window", "left_front_window"),
    ],
)
def test_the_part_image_shows_the_side_that_faces_the_camera(yaw, seen, hidden):
    parts = render_vehicles(CAMERA, [sedan(6, yaw)]).part

    assert PART_INDEX[seen] in parts
    assert PART_INDEX[hidden] not in parts


def test_a_car_seen_from_the_side_is_half_its_width_nearer_than_its_centre():
    assert render_vehicles(CAMERA, [sedan(10, EAST)]).depth.min() == pytest.approx(9.08, abs=0.01)


def test_a_car_hides_part_of_a_bus_and_every_image_agrees():
    vehicles = [PosedShape(shape_named("bus"), (0, 14, 0), EAST), sedan(7, EAST)]

    both = render_vehicles(CAMERA, vehicles)
    bus, car = (render_vehicles(CAMERA, [vehicle]).instance == 0 for vehicle in vehicles)

    assert np.array_equal(both.instance, np.select([car, bus], [1, 0], -1))
    assert np.array_equal(both.part[car], vehicles[1].shape.face_parts[both.face[car]])
    assert np.array_equal(np.isfinite(both.depth), car | bus)
    assert not both.colour[~(car | bus)].any()


def test_paint_colours_the_doors_but_not_the_glass():
    red, blue = (
        render_vehicles(CAMERA, [sedan(6, WEST, paint=paint)])
        for paint in ((200, 0, 0), (0, 0, 200))
    )
    door, glass = (red.part == PART_INDEX[f"left_front_{name}"] for name in ("door", "window"))

    assert (red.colour[door] > 0).mean(axis=0).tolist() == [1, 0, 0]
    assert np.array_equal(red.colour[glass], blue.colour[glass])


def test_map_coordinates_in_the_millions_lose_no_precision():
    offset = np.array([585_000.0, 4_511_000.0, 0])
    car = sedan(6, 0.7)

    far = render_vehicles(
        replace(CAMERA, position=CAMERA.position + offset),
        [replace(car, position=car.position + offset)],
    )

    assert far.depth == pytest.approx(render_vehicles(CAMERA, [car]).depth, abs=1e-4)


def test_no_vehicles_give_empty_images():
    rendering = render_vehicles(CAMERA, [])

    assert np.array_equal(rendering.instance, np.full((100, 200), -1))
    assert not rendering.colour.any()
