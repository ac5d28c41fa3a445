import json

import numpy as np
import pytest

from nyc3dgeo.overlay.choices import Layer
from tests.overlay.scene import read


def occlusion(scene, **options):
    *images, table = scene.draw(kinds="occlusion", **options).files
    return *map(read, images), json.loads(table.read_text())["vehicles"]


def test_the_nearer_vehicle_hides_the_farther(scene):
    scene.photo()
    far = scene.vehicle(2, 21, "bus", score=0.9)  # its side spans x = 200 to 280, y = 150 to 190
    near = scene.vehicle(0, 11, "bus", size_m=(2, 2, 2), score=0.8)  # x = 160 to 240

    states, front, hidden, vehicles = occlusion(scene)

    at = (170, [100, 180, 220, 260])
    assert front[at].tolist() == [0, 2, 2, 1]
    assert hidden[at].tolist() == [0, 0, 1, 0]
    assert states[at].tolist() == [0, 1, 2, 1]
    assert [each["sighting_id"] for each in vehicles] == [far, near]
    assert vehicles[0]["behind_vehicles_px"] == pytest.approx(vehicles[0]["visible_px"], rel=0.1)
    assert vehicles[0]["visible_px"] == np.sum(front == 1)
    assert vehicles[1]["behind_vehicles_px"] == vehicles[0]["behind_buildings_px"] == 0


def test_a_building_hides_what_is_behind_it_and_not_what_is_before_it(scene):
    scene.photo().layer("buildings", (0, 15, 9, 16), height_m=[9])
    scene.vehicle(0, 21, "bus")
    scene.vehicle(4, 11, "small_van", size_m=(2, 2, 2))

    states, front, hidden, (bus, van) = occlusion(scene)

    assert states[170, [180, 199, 200, 220]].tolist() == [1, 1, 3, 3]
    assert (front[170, 220], hidden[170, 220], front[190, 360]) == (0, 1, 2)
    assert bus["behind_buildings_px"] == pytest.approx(bus["visible_px"], rel=0.1)
    assert van["behind_buildings_px"] == 0
    assert scene.labels()[170, [180, 220]].tolist() == ["bus", "building"]
    assert occlusion(scene, layers=set(Layer) - {"buildings"})[1][170, 220] == 1


@pytest.mark.parametrize("lens", [{}, {"focal_px": 150, "is_fisheye": True}])
def test_vehicles_beside_and_behind_the_camera_stay_on_their_side(scene, lens):
    scene.photo(heading_deg=90, **lens)
    scene.vehicle(0, 3, "bus", size_m=(12, 2, 3))
    scene.vehicle(-20, 0, "bus")

    _, front, _, (beside, behind) = occlusion(scene)

    assert front[150, 20] == 1
    assert not front[:, 160:].any()
    assert beside["visible_px"] > 0 == behind["visible_px"]


def test_unsure_sightings_are_drawn_only_when_asked_for(scene):
    scene.photo().vehicle(0, 21, "bus", score=0.3)

    assert "bus" not in scene.labels()
    assert "bus" in scene.labels(min_score=0)
    assert "bus" not in scene.labels(min_score=0, layers=["roadbed"])
