import numpy as np
import pytest

from nyc3dgeo.detect.heads import SHIPPED_HEADS, combine_shapes, heads_fingerprint, load_heads
from nyc3dgeo.errors import ModelError
from nyc3dgeo.geometry.vehicle import AZIMUTHS_DEG, angle_between_deg
from nyc3dgeo.shapes.designs import DESIGNS

CAR, TRUCK, BUS = np.eye(3)


def likeliest_azimuth_deg(heads, image, box):
    return AZIMUTHS_DEG[heads.describe(image, [box], [CAR]).azimuth_probabilities.argmax()]


def test_the_azimuth_of_a_render_is_found(heads, renders):
    seen_deg = [likeliest_azimuth_deg(heads, crop.image, crop.box) for crop in renders]

    errors_deg = angle_between_deg(seen_deg, [crop.azimuth_deg for crop in renders])
    assert np.median(errors_deg) < 6
    assert np.mean(errors_deg > 90) < 0.08


def test_a_box_with_nothing_in_it_leaves_the_azimuth_in_doubt(heads):
    blank = np.full((50, 50, 3), 120, np.uint8)

    assert heads.describe(blank, [[0, 0, 50, 50]], [CAR]).azimuth_probabilities.max() < 0.2


def test_each_box_is_described_as_if_it_were_alone(heads, renders):
    crops = renders[:35]  # more than one batch
    width_px = crops[0].image.shape[1]
    row = np.hstack([crop.image for crop in crops])
    boxes = [crop.box + np.array([1, 0, 1, 0]) * i * width_px for i, crop in enumerate(crops)]

    together = heads.describe(row, boxes, [CAR] * len(crops))
    alone = heads.describe(row, boxes[-1:], [CAR])

    assert together.azimuth_probabilities[-1] == pytest.approx(
        alone.azimuth_probabilities[0], abs=0.02
    )
    assert together.reaches[-1] == pytest.approx(alone.reaches[0], abs=0.01)


def test_a_box_that_is_not_wanted_has_even_odds_and_leaves_the_others_alone(heads, renders):
    image, box = renders[0].image, renders[0].box

    seen = heads.describe(image, [box, box], [BUS, CAR], np.array([False, True]))

    assert seen.azimuth_probabilities[0] == pytest.approx(np.full(72, 1 / 72))
    assert DESIGNS[seen.shape_probabilities[0].argmax()].type == "bus"
    assert seen.reaches[0] == pytest.approx(np.zeros(4), abs=0.02)
    assert seen.azimuth_probabilities[1] == pytest.approx(
        heads.describe(image, [box], [CAR]).azimuth_probabilities[0]
    )


def test_a_vehicle_half_behind_a_wall_is_seen_to_reach_past_its_box(heads, renders):
    reaches = []
    for crop in renders[:20]:
        x1, y1, x2, y2 = crop.box
        wall_x, image = round(x1 + 0.65 * (x2 - x1)), crop.image.copy()
        image[:, wall_x:] = (150, 90, 70)
        reaches.append(heads.describe(image, [[x1, y1, wall_x, y2]], [CAR]).reaches[0])

    left, _, right, _ = np.median(reaches, axis=0)

    assert abs(left) < 0.03
    assert right == pytest.approx(0.35 / 0.65, abs=0.25)


def test_torch_gives_what_the_converted_encoder_gives(heads, renders):
    asked = renders[0].image, [renders[0].box], [CAR]

    by_torch = load_heads(device="cpu:0").describe(*asked)

    for name, expected in vars(heads.describe(*asked)).items():
        tolerance = 4 if name == "embedding" else 0.03  # of 127
        assert getattr(by_torch, name) == pytest.approx(expected, abs=tolerance), name


def test_a_device_that_torch_lacks_is_refused():
    with pytest.raises(ModelError, match=r"cuda:99.*leave out --device"):
        load_heads(device="cuda:99")


def test_no_boxes_give_empty_arrays(heads, renders):
    empty = heads.describe(renders[0].image, np.empty((0, 4)), np.empty((0, 3)))

    shapes = [array.shape for array in vars(empty).values()]
    assert shapes == [(0, width) for width in (72, 20, 4, 4, 128, 3)]


def test_boxes_with_no_area_or_beyond_the_photo_still_get_distributions(heads, renders):
    boxes = [[5, 5, 5, 5], [-40, -40, 9, 9], [900, 900, 950, 950]]

    described = heads.describe(renders[0].image, boxes, [CAR, TRUCK, BUS])

    assert described.azimuth_probabilities.sum(axis=1) == pytest.approx(1)
    assert described.shape_probabilities.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("by_head", "by_detector", "expected"),
    [
        ({"pickup": 0.9, "truck": 0.1}, TRUCK, "pickup"),
        ({"van": 0.9, "truck": 0.1}, TRUCK, "van"),
        ({"sedan": 0.6, "truck": 0.4}, TRUCK, "truck"),
        ({"truck": 0.7, "van": 0.3}, CAR, "van"),
        ({"suv": 1.0}, BUS, "bus"),
        ({"van": 1.0}, BUS, "van"),
    ],
)
def test_the_head_chooses_among_the_types_that_the_detector_leaves_open(
    by_head, by_detector, expected
):
    combined = combine_shapes(
        np.array([[by_head.get(d.type, 0) for d in DESIGNS]]), by_detector[None]
    )

    assert DESIGNS[combined.argmax()].type == expected


def test_the_shipped_heads_stay_under_five_megabytes():
    assert SHIPPED_HEADS.stat().st_size <= 5_000_000


def save_altered(path, **changes):
    with np.load(SHIPPED_HEADS) as shipped:
        np.savez(path, **{**shipped, **changes})


def test_the_fingerprint_follows_the_files_content_and_needs_no_model(tmp_path, monkeypatch):
    monkeypatch.setenv("NYC3DGEO_HOME", str(tmp_path / "home"))
    (tmp_path / "copy.npz").write_bytes(SHIPPED_HEADS.read_bytes())
    save_altered(tmp_path / "other.npz", shape_output_bias=np.zeros(len(DESIGNS)))

    assert heads_fingerprint(tmp_path / "copy.npz") == heads_fingerprint()
    assert heads_fingerprint(tmp_path / "other.npz") != heads_fingerprint()
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize(
    "write",
    [
        pytest.param(lambda _: None, id="missing"),
        pytest.param(lambda path: path.mkdir(), id="folder"),
        pytest.param(lambda path: path.write_bytes(SHIPPED_HEADS.read_bytes()[:9999]), id="cut"),
        pytest.param(lambda path: np.savez(path, other=np.zeros(3)), id="other arrays"),
        pytest.param(lambda path: save_altered(path, shape_mean=np.zeros(7)), id="other size"),
        pytest.param(lambda path: save_altered(path, shape_mean=np.nan), id="NaN"),
        pytest.param(lambda path: save_altered(path, shape_mean=np.array(0, object)), id="pickle"),
    ],
)
def test_an_unusable_file_of_heads_is_named_with_a_remedy(tmp_path, write):
    write(tmp_path / "mine.npz")

    with pytest.raises(ModelError, match=r"mine\.npz.*train heads"):
        load_heads(tmp_path / "mine.npz")
