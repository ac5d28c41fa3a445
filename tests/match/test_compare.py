import csv
import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from benchmarks.recognition_sets import epfl
from benchmarks.recognition_trials import draw_trials
from nyc3dgeo.detect.models import Models
from nyc3dgeo.errors import InputError
from nyc3dgeo.load.crops import find_crops
from nyc3dgeo.load.photos import read_pixels
from nyc3dgeo.match import matcher as matching
from nyc3dgeo.match.crops import glimpse_in_crop
from nyc3dgeo.match.matcher import Matcher
from nyc3dgeo.pipeline.compare import compare_crops
from tests.match.studio import BLUE, RED, YELLOW, painted, posed


@pytest.fixture(scope="module")
def compare():
    models, matchers = Models(), {name: Matcher(name) for name in ("full", "paper")}
    return lambda query, gallery, name="full", explain=None: compare_crops(
        query, gallery, matchers[name], models, explain
    )


def save(path, name, paint, azimuth_deg, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(painted(posed(name, azimuth_deg), paint, **options)).save(path)
    return path


@pytest.fixture
def query(tmp_path):
    return save(tmp_path / "query.png", "compact_suv", RED, 35)


@pytest.fixture
def gallery(tmp_path):
    folder = tmp_path / "gallery"
    save(folder / "same" / "1.png", "compact_suv", RED, 110, background=(200, 200, 190))
    save(folder / "same" / "2.png", "compact_suv", RED, 150, background=(200, 200, 190))
    save(folder / "=blue.png", "compact_suv", BLUE, 110)
    save(folder / "pickup.png", "pickup", RED, 110)
    save(folder / "taxi.png", "large_sedan", YELLOW, 35)
    return folder


def by_name(found):
    return dict(zip(found.gallery, found.scores[0].tolist(), strict=True))


def test_the_command_finds_the_vehicle_from_another_side(cli, query, gallery, tmp_path):
    out = tmp_path / "why"
    printed = cli("compare", query, gallery, "--format", "csv", "--explain", out).stdout

    best, *others = csv.DictReader(io.StringIO(printed))
    assert (best["query"], best["gallery"]) == ("query.png", "same")
    assert float(best["score"]) > 0.8
    assert {row["gallery"] for row in others} == {"'=blue.png", "pickup.png", "taxi.png"}
    assert float(others[-1]["score"]) < 0.5
    assert {path.name for path in out.iterdir()} == {"similarity.png", "query-1-query-png.png"}


def test_the_papers_method_finds_it_too(compare, query, gallery):
    scores = by_name(compare(query, gallery, "paper"))

    assert max(scores, key=scores.get) == "same"


def test_a_linked_subfolder_is_a_vehicle_too(gallery, tmp_path):
    (tmp_path / "links").mkdir()
    (tmp_path / "links" / "car").symlink_to(gallery / "same")

    assert {name: len(files) for name, files in find_crops(tmp_path / "links").items()} == {
        "car": 2
    }


def test_only_the_shortlist_takes_the_costly_steps(compare, query, gallery, monkeypatch):
    whole = by_name(compare(query, gallery))
    monkeypatch.setattr(matching, "SHORTLIST", 2)

    short = by_name(compare(query, gallery))

    assert short["same"] == whole["same"]
    assert sum(short[name] == whole[name] for name in whole) == 2


def test_a_crop_that_shows_no_usable_vehicle_scores_low_and_is_named(compare, tmp_path, capsys):
    vehicle = Image.open(save(tmp_path / "car.png", "compact_suv", RED, 35))
    noise = np.random.default_rng(0).integers(256, size=(12, 16, 3), dtype=np.uint8)
    causes = {
        "is only 9×6": vehicle.resize((9, 6)),
        "is blank": Image.new("L", (90, 60), 128),
        "is transparent": Image.merge("RGBA", (*vehicle.split(), Image.new("L", vehicle.size))),
        "has no colour": vehicle.convert("L"),
        "shows no vehicle": Image.fromarray(noise).resize((160, 120)),
    }
    for index, image in enumerate(causes.values()):
        image.save(tmp_path / f"{index}.png")

    scores = compare(tmp_path, tmp_path, explain=tmp_path.with_suffix(".why")).scores

    said = capsys.readouterr().err
    assert all(f"{index}.png {cause}" in said for index, cause in enumerate(causes))
    assert scores[-1, -1] > 0.99
    assert max(scores[:-1].max(), scores[:, :-1].max()) <= 0.1


def test_margins_are_not_taken_for_the_vehicle(shared_data):
    folder, models = shared_data / "crops/epfl", Models()
    frames = pd.read_csv(folder / "labels.csv")[::80]
    images = [read_pixels(folder / "images" / name) for name in frames.file]

    found = [glimpse_in_crop(models, each, np.ones(each.shape[:2], bool))[0] for each in images]

    true_px = np.sqrt((frames.x2 - frames.x1) * (frames.y2 - frames.y1))
    assert np.median([each.size_px for each in found] / true_px) == pytest.approx(1, abs=0.12)


def test_pixels_under_transparency_do_not_count(compare, gallery, tmp_path):
    pose = posed("compact_suv", 35)
    for name, background in (("a", (0, 255, 0)), ("b", (255, 0, 255))):
        image = painted(pose, RED, background)
        alpha = 255 * pose.drawn(image.shape).drawn.astype(np.uint8)
        Image.fromarray(np.dstack([image, alpha])).save(tmp_path / f"{name}.png")

    assert by_name(compare(tmp_path / "a.png", gallery)) == by_name(
        compare(tmp_path / "b.png", gallery)
    )


def test_bad_paths_are_refused_by_name(compare, query, gallery):
    with pytest.raises(InputError, match="would be taken for crops"):
        compare(query, gallery, explain=gallery / "why")
    (gallery / "torn.jpg").write_bytes(b"\xff\xd8 not a picture")
    with pytest.raises(InputError, match=r"torn\.jpg is corrupt"):
        compare(query, gallery)


@pytest.mark.slow
def test_real_cars_are_recognised_across_a_quarter_turn(shared_data):
    samples, matcher = list(epfl(Models(), shared_data / "crops/epfl")), Matcher()
    views = [[matcher.look(each.glimpse)] for each in samples]
    trials = draw_trials(samples, (60, 90), 200)
    nearest = zip(trials.query, trials.gallery[:, :7], strict=True)

    scores = np.array(
        [[matcher.probability(views[q], views[g]) for g in row] for q, row in nearest]
    )

    assert trials.p_ca(scores, 7, nearest=True) >= 0.94
