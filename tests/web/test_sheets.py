"""Saving, counting and exporting labels, with no browser."""

import numpy as np
import pytest

from nyc3dgeo.errors import ConflictError, InputError
from nyc3dgeo.pipeline.evaluate import labelled_photos
from nyc3dgeo.pipeline.labelling.export import export_labels
from nyc3dgeo.pipeline.labelling.progress import count_photos, histograms, list_photos
from nyc3dgeo.pipeline.labelling.reading import read_sheet
from nyc3dgeo.pipeline.labelling.saving import save_sheet
from nyc3dgeo.pipeline.labelling.sheet import Label, Pose, Sheet
from nyc3dgeo.pipeline.labelling.standpoint import read_standpoint
from nyc3dgeo.pipeline.training_examples import read_labelled
from tests.street import ORIGIN, load, load_photos, lonlat, one

FACTS = "SELECT x1, y1, x2, y2, ST_X(geom), ST_Y(geom), heading_deg FROM labels ORDER BY id"


@pytest.fixture
def view(conn, tmp_path):
    """The camera is 1.5 m above level ground, and looks north."""
    load_photos(conn, tmp_path, ("a.jpg", "b.jpg", "c.jpg"))
    return read_standpoint(conn, 1)


def van(key, x, y, yaw=0.0):
    position = (*(ORIGIN + np.array([x, y])), -1.5)
    pose = Pose(shape="tall_van", position=position, yaw=yaw, size_m=(6, 2, 2.6))
    return Label(key=key, kind="van", origin="drawn", pose=pose)


def save(conn, view, *labels, editor="one", base=None, **answers):
    base = base or read_sheet(conn, view).version
    return save_sheet(conn, view, Sheet(labels=list(labels), **answers), base, editor)


def test_a_label_gets_its_box_and_an_occlusion_from_its_shape(conn, view):
    save(conn, view, van("near", 0, 11), van("behind", 0, 20), van("cut", -20, 40))

    near, behind, cut = conn.execute("SELECT occlusion, truncated, y2 FROM labels ORDER BY id")

    assert near == (0, 0, pytest.approx(150 + 400 * 1.5 / 10, abs=2))
    assert behind[:2] == (3, 0)
    assert cut[:2] == (0, pytest.approx(0.5, abs=0.1))


def test_a_label_keeps_its_id_through_an_edit_a_deletion_and_its_undoing(conn, view):
    for labels in ([van("a", 0, 11)], [van("a", 1, 11)], [], [van("a", 1, 11)]):
        save(conn, view, *labels)
        assert conn.execute("SELECT id FROM labels").fetchall() == [(1,)] * len(labels)


def test_a_save_over_anothers_change_is_refused_but_a_retry_is_not(conn, view):
    base = read_sheet(conn, view).version
    save(conn, view, van("a", 0, 11), base=base)

    with pytest.raises(ConflictError, match=r"camera of a\.jpg"):
        save(conn, view, editor="other", base=base)
    latest = save(conn, view, van("a", 0, 12), base=base)
    conn.execute("UPDATE label SET class = 'truck'")
    with pytest.raises(ConflictError):
        save(conn, view, base=latest)
    assert one(conn, "SELECT class FROM labels") == "truck"


def test_a_files_labels_stay_as_they_are_until_edited_and_no_load_undoes_an_edit(
    conn, view, tmp_path
):
    file, header = tmp_path / "labels.csv", "photo,class,x1,y1,x2,y2,lon,lat,heading_deg,range_m\n"
    place = ",".join(map(str, lonlat(0, 20)))
    file.write_text(f"{header}a.jpg,car,10,20,60,50,{place},33,19\na.jpg,bus,90,20,160,50,,,,\n")
    load(conn, "labels", file)
    before, sheet = conn.execute(FACTS).fetchone(), read_sheet(conn, view)

    save(conn, view, sheet.labels[0], is_done=sheet.is_done)
    file.write_text(f"{header}a.jpg,car,11,25,60,50,,,,\n")
    load(conn, "labels", file)

    assert conn.execute(FACTS).fetchall() == [before]
    assert conn.execute("SELECT class, origin, range_m FROM labels").fetchone() == (
        "car",
        "file",
        19,
    )
    assert labelled_photos(conn) == [1]


def test_only_photos_that_are_done_and_sound_are_measured_and_trained_on(conn, view):
    save(conn, view, van("a", 0, 11, np.pi), is_done=True)
    save(conn, read_standpoint(conn, 2), van("a", 0, 11))
    save(conn, read_standpoint(conn, 3), van("a", 0, 11), is_done=True, defect="blur")

    assert count_photos(conn) == {"new": 0, "started": 1, "done": 1, "flagged": 1}
    assert [each["name"] for each in list_photos(conn, ["done", "flagged"], beyond="a.jpg")] == [
        "c.jpg"
    ]
    (crop,) = read_labelled(conn).crops
    assert crop.azimuth_deg == pytest.approx(90, abs=1)
    assert [bar for bar in histograms(conn)["Viewpoint"] if bar[1]] == [("90°", 1), ("270°", 2)]


@pytest.mark.parametrize(
    ("style", "name", "loaded"),
    [("csv", "a.csv", "a.csv"), ("coco", "a.json", "a.json"), ("kitti", "set", "set/label_2")],
)
def test_an_export_loads_as_the_same_labels(conn, view, tmp_path, style, name, loaded):
    save(conn, view, van("a", -2, 15, 0.7), van("b", 3, 25, -2), is_done=True)
    save(conn, read_standpoint(conn, 2), is_done=True)
    query = FACTS.replace("ORDER", "WHERE x2 > x1 ORDER")
    before = np.array(conn.execute(query).fetchall())

    export_labels(conn, tmp_path / name, style)
    conn.execute("DELETE FROM label; DELETE FROM sheet")
    load(conn, "labels", tmp_path / loaded)

    kept = slice(4 if style == "coco" else None)
    after = np.array(conn.execute(query).fetchall(), dtype=float)
    assert after[:, kept] == pytest.approx(before[:, kept], abs=0.05, rel=0)
    assert labelled_photos(conn) == [1, 2]


def test_an_export_keeps_a_folder_that_holds_files(conn, view, tmp_path):
    with pytest.raises(InputError, match="exists, so it is kept"):
        export_labels(conn, tmp_path / "photos", "kitti")
