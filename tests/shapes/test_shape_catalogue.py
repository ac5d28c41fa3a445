import numpy as np
import pytest

from nyc3dgeo.geometry.vehicle import TYPES
from nyc3dgeo.shapes.catalogue import all_shapes, shape_named
from nyc3dgeo.shapes.designs import DESIGNS
from nyc3dgeo.shapes.mesh import unit
from nyc3dgeo.shapes.outline import MAX_POINTS
from nyc3dgeo.shapes.parts import MIRROR_TWIN, PART_INDEX, PARTS


@pytest.fixture(params=[design.name for design in DESIGNS])
def shape(request):
    return shape_named(request.param)


def points_of(shape, part):
    return shape.vertices[shape.faces[shape.face_parts == PART_INDEX[part]]].reshape(-1, 3)


def test_eleven_or_more_shapes_cover_every_type_and_category():
    shapes = all_shapes()

    assert len({shape.name for shape in shapes}) == len(shapes) >= 11
    assert {shape.type for shape in shapes} == set(TYPES)
    assert {shape.category for shape in shapes} == {"sedan", "suv", "minivan", "pickup", "delivery"}


def test_a_shape_stands_on_its_footprints_centre_and_has_its_stated_size(shape):
    length, width, height = shape.design.size_m

    assert shape.vertices.min(axis=0) == pytest.approx([-length / 2, -width / 2, 0], abs=1e-9)
    assert shape.vertices.max(axis=0) == pytest.approx([length / 2, width / 2, height])


def test_the_right_half_mirrors_the_left_face_for_face(shape):
    left, right = np.split(shape.vertices[shape.faces], 2)
    left_parts, right_parts = np.split(shape.face_parts, 2)

    assert left[..., 1].min() >= 0
    assert np.array_equal(right, left[:, ::-1] * (1, -1, 1))
    assert np.array_equal(right_parts, MIRROR_TWIN[left_parts])


def test_a_sided_parts_twin_is_on_the_other_side_and_a_central_one_is_its_own():
    assert MIRROR_TWIN[PART_INDEX["left_headlamp"]] == PART_INDEX["right_headlamp"]
    assert MIRROR_TWIN[PART_INDEX["right_rear_tyre"]] == PART_INDEX["left_rear_tyre"]
    assert MIRROR_TWIN[PART_INDEX["rear_bumper"]] == PART_INDEX["rear_bumper"]


@pytest.mark.parametrize(
    ("front_part", "rear_part"),
    [
        ("front_bumper", "rear_bumper"),
        ("front_plate", "rear_plate"),
        ("left_headlamp", "left_tail_lamp"),
        ("right_front_wheel", "right_rear_wheel"),
        ("left_front_tyre", "left_rear_tyre"),
    ],
)
def test_every_shape_has_its_front_parts_ahead_and_its_rear_parts_behind(front_part, rear_part):
    for shape in all_shapes():
        front_x, rear_x = points_of(shape, front_part)[:, 0], points_of(shape, rear_part)[:, 0]
        assert front_x.min() > 0 > rear_x.max(), shape.name


def test_windows_lie_above_the_doors_and_below_the_roof(shape):
    heights = [
        points_of(shape, part)[:, 2].mean()
        for part in ("left_front_wheel", "left_front_door", "left_front_window", "roof")
    ]

    assert heights == sorted(heights)


def test_every_named_part_belongs_to_some_shape():
    used = np.unique(np.concatenate([shape.face_parts for shape in all_shapes()]))

    assert used.tolist() == list(range(len(PARTS)))


def test_normals_point_outward(shape):
    def mean_normal(part):
        return shape.normals[shape.faces[shape.face_parts == PART_INDEX[part]]].mean(axis=(0, 1))

    assert mean_normal("roof")[2] > 0.3
    assert mean_normal("front_plate")[0] > 0.8
    assert mean_normal("left_front_door")[1] > 0.8
    assert mean_normal("right_front_wheel")[1] < -0.8


def test_the_outline_comes_within_four_centimetres_of_the_mesh_in_every_direction(shape):
    directions = unit(np.random.default_rng(0).normal(size=(500, 3))).T

    shortfall_m = (shape.vertices @ directions).max(0) - (shape.outline @ directions).max(0)

    assert len(shape.outline) <= MAX_POINTS
    assert shortfall_m.min() >= -1e-9
    assert shortfall_m.max() < 0.04


def test_posing_scales_then_turns_then_moves():
    vertices = shape_named("pickup").posed([100, 200, 5], np.pi / 2, size_m=[6, 2, 1])

    assert vertices.min(axis=0) == pytest.approx([99, 197, 5])
    assert vertices.max(axis=0) == pytest.approx([101, 203, 6])


def test_shared_arrays_cannot_be_changed():
    with pytest.raises(ValueError, match="read-only"):
        shape_named("bus").vertices[0] = 0


def test_an_unknown_name_is_answered_with_the_known_ones():
    with pytest.raises(KeyError, match=r"'tractor'.*compact_sedan"):
        shape_named("tractor")
