import numpy as np
import pytest
import shapely

from nyc3dgeo.demo import layout
from nyc3dgeo.demo.labels import label_rows
from nyc3dgeo.demo.stations import PHOTO_TIMES_S
from nyc3dgeo.demo.traffic import vehicles_at
from nyc3dgeo.geometry.camera import Camera, Lens, rotation_from_angles
from nyc3dgeo.geometry.vehicle import footprint_corners
from nyc3dgeo.shapes.catalogue import shape_named
from nyc3dgeo.shapes.raster import PosedShape, render_vehicles


def footprints(time_s):
    return {
        track: shapely.Polygon(footprint_corners(each.position, each.yaw, each.shape.size_m))
        for track, each in vehicles_at(time_s).items()
    }


@pytest.mark.parametrize("time_s", PHOTO_TIMES_S)
def test_no_two_vehicles_overlap(time_s):
    polygons = list(footprints(time_s).values())

    assert shapely.union_all(polygons).area == pytest.approx(shapely.area(polygons).sum())


@pytest.mark.parametrize("time_s", PHOTO_TIMES_S)
def test_only_the_offender_touches_a_sidewalk(time_s):
    sidewalks = shapely.union_all(layout.sidewalks(layout.MAPPED_M))
    by_track = footprints(time_s)

    assert [t for t, each in by_track.items() if each.intersects(sidewalks)] == ["on-sidewalk"]
    assert sidewalks.contains(by_track["on-sidewalk"])


def test_the_van_stands_beside_a_parked_car_throughout():
    first, last = footprints(PHOTO_TIMES_S[0]), footprints(PHOTO_TIMES_S[-1])
    van = first["double-parked"]

    assert van == last["double-parked"]
    assert min(van.distance(each) for t, each in first.items() if t.startswith("parked")) < 1


def test_vehicles_move_where_their_noses_point_at_city_speeds():
    before, after = vehicles_at(74), vehicles_at(75)
    speeds = {}
    for track in before.keys() & after.keys():
        step, yaw = after[track].position - before[track].position, before[track].yaw
        speeds[track] = np.linalg.norm(step)
        assert step == pytest.approx(speeds[track] * np.array([np.cos(yaw), np.sin(yaw), 0]))

    assert 1 < speeds["wrong-way"] <= max(speeds.values()) < 11


@pytest.mark.parametrize(
    ("fraction", "occlusions"), [(1.0, [0]), (0.75, [1]), (0.4, [2]), (0.1, [3]), (0.0, [])]
)
def test_occlusion_follows_the_visible_fraction(fraction, occlusions):
    car = PosedShape(shape_named("wagon"), np.array([0, 10.0, 0]), 0.5)
    eye = layout.on_slope([0, 0, 1.6])
    camera = Camera(Lens.centred(400, 300, 400), eye, rotation_from_angles(0, 0, 0))
    on_slope = PosedShape(car.shape, layout.on_slope(car.position), car.yaw)
    whole_px = np.count_nonzero(render_vehicles(camera, [on_slope]).instance == 0)

    rows = label_rows(layout.Site(), camera, {"car": car}, {"car": fraction * whole_px})

    assert [row["occlusion"] for row in rows] == occlusions
