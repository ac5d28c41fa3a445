"""The shipped part model: where it looks, and its way through the pipeline."""

import os
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from nyc3dgeo.detect.dpm.level import LEVELS_PER_OCTAVE
from nyc3dgeo.detect.dpm.model import ROOT_ROWS
from nyc3dgeo.detect.dpm.pyramid import SMALLEST_PX, regions
from nyc3dgeo.detect.models import Models
from nyc3dgeo.detect.windows import RANGES_M
from nyc3dgeo.errors import ModelError
from nyc3dgeo.geometry.boxes import iou
from nyc3dgeo.geometry.camera import Lens
from nyc3dgeo.geometry.vehicle import angle_between_deg, footprint_corners
from nyc3dgeo.pipeline.detect import detect_photos
from nyc3dgeo.pipeline.evaluate import ablate
from nyc3dgeo.pipeline.freshness import count_stale
from nyc3dgeo.pipeline.place import place_photos
from nyc3dgeo.shapes.catalogue import shape_named
from nyc3dgeo.shapes.raster import PosedShape
from tests.detect.test_search import DASHCAM, PHONE, outlook, photograph
from tests.street import ORIGIN, load, load_photos, one, write_osm, write_raster


def is_searched(searched, box):
    """By a level within a step of the box's height, with a row within a cell of its foot."""
    for region in searched:
        _, top, _, bottom = region.box
        cell_px = (bottom - top) / region.n_rows
        top, bottom = top + cell_px * np.array(region.kept)
        steps = np.log2(ROOT_ROWS * cell_px / (box[3] - box[1])) * LEVELS_PER_OCTAVE
        if abs(steps) < 1 and top + (ROOT_ROWS - 1) * cell_px <= box[3] <= bottom + cell_px:
            return True
    return False


@pytest.mark.parametrize(
    ("lens", "height_m", "pitch_deg", "roll_deg", "grade", "is_mapped"),
    [
        (DASHCAM, 1.6, 0, 0, 0, True),
        (DASHCAM, 1.6, 0, 0, -0.15, True),
        (DASHCAM, 1.6, 0, 0, 0.15, True),
        (DASHCAM, 1.6, 0, 0, -0.04, False),
        (PHONE, 1.6, 10, 12, 0, True),
        (DASHCAM, 8, -20, 0, 0, False),
        (PHONE, 40, -50, 0, 0, True),
    ],
)
def test_every_vehicle_on_the_ground_is_where_it_looks(
    lens, height_m, pitch_deg, roll_deg, grade, is_mapped
):
    view, random = outlook(lens, height_m, pitch_deg, roll_deg), np.random.default_rng(0)
    if is_mapped:
        view = replace(view, relief_m=grade * np.outer(np.cos(np.radians([0, 45])), RANGES_M))
    searched, n_seen = list(regions(lens.width_px, lens.height_px, view)), 0

    for _ in range(300):
        xy, yaw = random.uniform((-30, 8), (30, 70)), random.uniform(0, 2 * np.pi)
        size_m = shape_named(random.choice(["compact_sedan", "large_suv", "tall_van"])).size_m
        foot = np.column_stack([footprint_corners(xy, yaw, size_m), np.full(4, grade * xy[1])])
        pixels = view.camera.project(np.vstack([foot, np.add(foot, (0, 0, size_m[2]))]))
        box = np.r_[pixels.min(axis=0), pixels.max(axis=0)]
        is_whole = (box[:2] > 0).all() and (box[2:] < (lens.width_px, lens.height_px)).all()
        if is_whole and box[3] - box[1] >= SMALLEST_PX:
            n_seen += 1
            assert is_searched(searched, box), (xy, size_m)
    assert n_seen > 50


def test_level_ground_spares_most_of_the_cells_and_a_doubtful_camera_none():
    def n_cells(view):
        return sum(len(each.rows) * each.n_columns for each in regions(1280, 720, view))

    level = replace(outlook(DASHCAM), relief_m=np.zeros((1, 3)))

    assert n_cells(level) < n_cells(None) / 3
    assert n_cells(outlook(DASHCAM, tilt_accuracy_deg=30)) > 0.9 * n_cells(None)


def test_where_it_looks_it_scores_as_it_would_with_no_camera():
    view, detector = replace(outlook(DASHCAM), relief_m=np.zeros((1, 3))), Models("dpm").detector()
    image, _ = photograph(view.camera, PosedShape(shape_named("wagon"), (2, 25, 0), 1.0))

    limited, everywhere = detector.detect(image, detector.plan(view)), detector.detect(image)

    assert limited.boxes[0] == pytest.approx(everywhere.boxes[0])
    assert limited.scores[0] == pytest.approx(everywhere.scores[0], abs=1e-5)


@pytest.mark.parametrize("shape", [(1, 1), (25, 400), (400, 9), (30, 30)])
def test_a_photo_too_small_for_a_vehicle_has_none(shape):
    found = Models("dpm").detector().detect(np.zeros((*shape, 3), np.uint8))

    assert found.scores.max(initial=0) < 0.5


@pytest.mark.parametrize("roll_deg", [-20, 90])
def test_a_rolled_cameras_vehicles_are_found(roll_deg):
    view, detector = (
        outlook(Lens.centred(400, 300, 400), 1.5, 0, roll_deg),
        Models("dpm").detector(),
    )
    car = PosedShape(shape_named("compact_sedan"), (0.5, 10, 0), np.radians(150))
    image, boxes = photograph(view.camera, car)

    found = detector.detect(image, detector.plan(view))

    assert found.scores[0] > 0.5
    assert iou(found.boxes[:1], boxes).item() > 0.6


@pytest.fixture
def street(conn, tmp_path):
    """A photo of one car, 10 m north of the camera and heading 300°."""
    load_photos(conn, tmp_path)
    car = PosedShape(shape_named("compact_sedan"), (0, 10, 0), np.radians(150))
    image, _ = photograph(outlook(Lens.centred(400, 300, 400), 1.5).camera, car)
    Image.fromarray(image).save(tmp_path / "photos/a.jpg", quality=95)
    load(conn, "photos", tmp_path / "photos", cameras=tmp_path / "cameras.csv")
    return conn


# With no direction mapped, the paper's product takes whichever end's box sits best on the ground.
@pytest.mark.parametrize(("method", "headings_deg"), [("fit", [300]), ("paper", [300, 120])])
def test_placement_gets_every_candidate_and_leaves_one_vehicle(street, method, headings_deg):
    detect_photos(street, Models("dpm"))
    place_photos(street, method)

    assert one(street, "SELECT count(*) FROM detection WHERE score > 0.5") > 1
    ((x, y, heading_deg),) = street.execute(
        "SELECT ST_X(geom), ST_Y(geom), heading_deg FROM all_sightings WHERE score > 0.5"
    )
    assert (x, y) - ORIGIN == pytest.approx((0, 10), abs=2)
    assert angle_between_deg(heading_deg, np.array(headings_deg)).min() < 25


def test_with_no_viewpoint_the_papers_method_takes_the_streets(street, tmp_path):
    one_way = ([(-50, 10), (50, 10)], {"highway": "residential", "oneway": "yes"})
    load(street, "osm", write_osm(tmp_path / "map.osm", one_way))
    detect_photos(street, Models("dpm"))
    street.execute("UPDATE detection SET azimuth_probabilities = array_fill(1 / 72.0, '{72}')")

    place_photos(street, "paper")

    best_deg = one(street, "SELECT heading_deg FROM all_sightings ORDER BY score DESC LIMIT 1")
    assert angle_between_deg(best_deg, 90) < 35


def test_it_looks_again_when_the_ground_or_the_camera_changes(street, tmp_path):
    def n_searched():
        return detect_photos(street, Models("dpm")).n_photos

    assert [n_searched(), n_searched()] == [1, 0]
    load(street, "elevation", write_raster(tmp_path / "z.tif", np.zeros((60, 60)), -30, 50))
    place_photos(street)
    assert count_stale(street) == (1, 0)
    assert [n_searched(), n_searched()] == [1, 0]
    cameras = tmp_path / "cameras.csv"
    cameras.write_text(cameras.read_text().replace(",0,0,0,400", ",0,-4,0,400"))
    load(street, "photos", tmp_path / "photos", cameras=cameras)
    assert [n_searched(), n_searched()] == [1, 0]


@pytest.mark.parametrize("content", [None, b"", b"PK\x03\x04 cut short"])
def test_a_file_that_is_no_model_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "mine.npz").write_bytes(content)

    with pytest.raises(ModelError, match=r"mine\.npz cannot be read as a part model"):
        Models(str(tmp_path / "mine.npz")).detector_fingerprint()


@pytest.mark.slow
def test_a_real_street_runs_with_no_other_model(cli, blank, db, shared_data, tmp_path):
    url = f"postgresql:///{db}?host={blank.info.host}&port={blank.info.port}&user={blank.info.user}"
    bare = {"NYC3DGEO_HOME": tmp_path / "home", "HF_HOME": tmp_path / "hub", "HF_HUB_OFFLINE": "1"}
    scene = shared_data / "scenes/karlsruhe-0001"

    log = cli("run", scene, "--detector=dpm", "--out", tmp_path, "--db", url, env=os.environ | bare)

    assert log.stderr.count("Warning") == log.stderr.count("The pictures are left out") == 1
    assert not (tmp_path / "home/models").exists()
    by_cue = ablate(blank)
    paper, horizon = by_cue["all cues (paper)"], by_cue["horizon"]
    assert paper["ap"] > horizon["ap"] > 0.8
    assert paper["aos"] > horizon["aos"] > 0.8
    assert by_cue["fit"]["position_median_m"] < 2
