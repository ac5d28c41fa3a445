import numpy as np
import pytest
from PIL import Image

from nyc3dgeo.detect import fitting, training
from nyc3dgeo.detect.crop_sets import Crop
from nyc3dgeo.detect.examples import hold_out
from nyc3dgeo.detect.heads import SHIPPED_HEADS, load_heads
from nyc3dgeo.detect.perceptron import read_adapter
from nyc3dgeo.detect.training import train_heads
from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.vehicle import AZIMUTHS_DEG, angle_between_deg


def write_crops(folder, crops, column, label):
    (folder / "images").mkdir(parents=True)
    lines = [f"file,{column},x1,y1,x2,y2"]
    for number, crop in enumerate(crops):
        Image.fromarray(crop.image).save(folder / "images" / f"{number}.png")
        lines.append(",".join(map(str, [f"{number}.png", label(crop), *crop.box])))
    (folder / "labels.csv").write_text("\n".join(lines))
    return folder


@pytest.fixture
def typed_crops(tmp_path, renders):
    return write_crops(tmp_path / "crops", renders[:20], "body_type", lambda crop: crop.types[0])


@pytest.mark.slow
def test_heads_learn_the_users_labels_and_keep_what_is_unlabelled(tmp_path, renders):
    # Labels that are wrong on purpose, so that nothing but these can have taught them.
    folder = write_crops(tmp_path / "crops", renders[:40], "azimuth_deg", lambda _: 180)
    out = tmp_path / "new" / "heads.npz"

    (report,) = train_heads([folder], out)

    heads = load_heads(out)
    seen = [heads.describe(crop.image, [crop.box], [[1, 0, 0]]) for crop in renders[40:50]]
    seen_deg = AZIMUTHS_DEG[[each.azimuth_probabilities.argmax() for each in seen]]
    assert np.median(angle_between_deg(seen_deg, 180)) <= 10
    assert (report.n_crops, report.n_held_out, report.type_accuracy) == (40, 6, None)
    assert report.median_error_deg <= 10
    with np.load(out) as mine, np.load(SHIPPED_HEADS) as shipped:
        assert np.array_equal(mine["shape_hidden_weights"], shipped["shape_hidden_weights"])
    assert list(out.parent.iterdir()) == [out]


@pytest.mark.slow
def test_adapting_changes_the_encoder_and_gives_heads_that_work_with_it(tmp_path, renders):
    folder = write_crops(tmp_path / "crops", renders, "azimuth_deg", lambda crop: crop.azimuth_deg)

    train_heads([folder], tmp_path / "heads.npz", adapt_steps=3)

    adapter = read_adapter(tmp_path / "heads.npz")
    assert adapter.keys() == read_adapter(SHIPPED_HEADS).keys()
    assert all(array.any() for name, array in adapter.items() if name.endswith(".up"))
    heads = load_heads(tmp_path / "heads.npz")
    seen = [heads.describe(crop.image, [crop.box], [[1, 0, 0]]) for crop in renders]
    seen_deg = AZIMUTHS_DEG[[each.azimuth_probabilities.argmax() for each in seen]]
    assert np.median(angle_between_deg(seen_deg, [crop.azimuth_deg for crop in renders])) < 20


@pytest.mark.slow
def test_the_same_crops_give_the_same_heads(typed_crops, tmp_path):
    train_heads([typed_crops], tmp_path / "a.npz")
    train_heads([typed_crops, typed_crops], tmp_path / "b.npz")

    assert (tmp_path / "a.npz").read_bytes() == (tmp_path / "b.npz").read_bytes()


def test_an_interrupted_training_leaves_the_old_file(typed_crops, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(training, "Encoder", interrupt)
    out = tmp_path / "heads.npz"
    out.write_bytes(b"old")

    with pytest.raises(KeyboardInterrupt):
        train_heads([typed_crops], out)

    assert out.read_bytes() == b"old"
    assert set(tmp_path.iterdir()) == {out, typed_crops}


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("file,body_type\n0.png,tractor", r"line 2: body_type is 'tractor'.*sedan"),
        ("file,azimuth_deg\n0.png,north", r"line 2: azimuth_deg is 'north'"),
        ("file,azimuth_deg\n0.png,10\ngone.png,20", r"line 3: there is no image .*gone\.png"),
        ("file,azimuth_deg\n../labels.csv,10", r"line 2: .* is not a readable image"),
        ("file,azimuth_deg,x1,y1,x2,y2\n0.png,10,500,0,600,50", r"line 2: the box is"),
        ("file,colour\n0.png,red", r"labels\.csv has nothing to learn from"),
        ("file,azimuth_deg\n0.png,10", r"only 1 labelled crops in .*crops"),
    ],
)
def test_bad_labels_are_named_and_nothing_is_written(typed_crops, tmp_path, labels, message):
    (typed_crops / "labels.csv").write_text(labels)

    with pytest.raises(InputError, match=message):
        train_heads([typed_crops], tmp_path / "heads.npz")

    assert list(tmp_path.iterdir()) == [typed_crops]


def test_a_folder_without_labels_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"holds images/ and labels\.csv"):
        train_heads([tmp_path], tmp_path / "heads.npz")


@pytest.mark.parametrize("out", ["images", "labels.csv/heads.npz"])
def test_an_output_that_cannot_be_written_is_refused(typed_crops, out):
    with pytest.raises(InputError, match=r"is a folder|cannot be written"):
        train_heads([typed_crops], typed_crops / out)


def test_a_drive_is_held_out_whole_and_one_that_is_too_large_stays():
    drives = ["long"] * 85 + ["short"] * 10 + ["shorter"] * 5
    crops = [Crop(None, None, 0.0, (), None, drive) for drive in drives]

    assert hold_out(crops).tolist() == [False] * 85 + [True] * 15


def test_calibration_softens_a_head_to_how_often_it_is_right():
    # It claims odds of 9 to 1 and is right 3 times in 4, and 9 is 3 squared.
    logits = np.log([[9, 1]] * 4)

    assert fitting.temperature(logits, np.eye(2)[[0, 0, 0, 1]]) == pytest.approx(2, abs=1e-3)
