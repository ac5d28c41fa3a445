"""What a picture shows, which photos are drawn, and where their files go."""

import shutil

import numpy as np
import pytest
import shapely

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import rotation_from_angles
from nyc3dgeo.overlay.choices import Layer
from nyc3dgeo.pipeline.drawing import surroundings
from nyc3dgeo.pipeline.freshness import PLACE_INPUTS, map_fingerprint
from tests.overlay.scene import read
from tests.street import write_photo


def changed(scene, *layers, than=None):
    def drawn(layers):
        return read(scene.draw(out=scene.folder / "a.png", layers=layers).files[0])

    marked = (drawn(layers) != (drawn(than) if than else read(scene.folder / "photos/a.png"))).any(
        2
    )
    marked[:110, :110] = False  # the legend
    return marked


def test_each_layer_marks_its_own_pixels_and_no_others(scene):
    scene.photo().layer("roadbed", (-4, -9, 4, 99)).layer("sidewalk", (4, -9, 6, 99))
    scene.layer("median", (-3, 10, -2, 30), SUB_FEATURE_CODE=[360020])
    scene.layer("buildings", (8, 30, 12, 31), height_m=[9]).vehicle(0, 41, "bus", size_m=(4, 2, 4))
    scene.layer("zones", (-9, 18, -6, 22), kind=["crosswalk"], name=["x"])
    places = {
        "zones": (190, 30),
        "horizon": (150, 20),
        "roadbed": (250, 200),
        "sidewalk": (190, 300),
    }
    places |= {"median": (190, 150), "buildings": (100, 330), "shapes": (140, 200)}

    for layer in places:
        marked = changed(scene, layer)
        assert [name for name, place in places.items() if marked[place]] == [layer]
    assert all(changed(scene, *Layer)[place] for place in places.values())


def test_a_count_line_goes_behind_a_building(scene):
    line = shapely.LineString([(-9, 20), (9, 20)])
    scene.photo().layer("zones", line, kind=["count line"], name=["two\nlines"])
    scene.layer("buildings", (2, 10, 9, 11), height_m=[9])

    added = changed(scene, "zones", "buildings", than=["buildings"])

    assert added[190, [30, 260, 290, 370]].tolist() == [True, True, False, False]


def test_the_horizon_follows_pitch_and_roll(scene):
    marked = changed(scene.photo(pitch_deg=-10, roll_deg=-10), "horizon")

    # 400 tan 10° / cos 10° = 71.6 px above the middle, and 150 tan 10° = 26.4 px lower at x = 350.
    middles = [np.flatnonzero(marked[:, x]).mean() + 0.5 for x in (200, 350)]
    assert middles == pytest.approx([78.4, 104.8], abs=1)


def test_the_map_takes_the_mean_correction_until_the_camera_is_replaced(scene):
    scene.photo().photo("b.png")
    for name, pitch_deg in {"a.png": 8, "b.png": 12}.items():
        scene.conn.execute(
            f"""UPDATE photo SET place_fingerprint = {PLACE_INPUTS}, fitted_rotation = %s
                WHERE name = %s""",
            [
                map_fingerprint(scene.conn),
                rotation_from_angles(0, pitch_deg, 0).ravel().tolist(),
                name,
            ],
        )

    def rows_of_sky():
        return np.sum(read(scene.draw("a.png", kinds="labels").files[0])[:, 200] == 1)

    assert rows_of_sky() == 221  # 150 + 400 tan 10°
    scene.rows = []
    scene.photo(pitch_deg=-10).photo("b.png", pitch_deg=-10)
    assert rows_of_sky() == 79


def test_a_fixed_cameras_map_is_drawn_once(scene, monkeypatch):
    for name, heading_deg in {"1.png": 0, "2.png": 90, "3.png": 0, "4.png": 90}.items():
        scene.photo(name, heading_deg=heading_deg, time=f"2025:06:17 12:00:0{name[0]}")
    drawn, view_of = [], surroundings.view_of
    monkeypatch.setattr(surroundings, "view_of", lambda *a: drawn.append(a) or view_of(*a))

    assert scene.draw().n_photos == scene.draw(out=scene.folder / "a.mp4").n_photos == 4
    assert len(drawn) == 2 + 2


def test_photos_are_chosen_by_name_path_folder_or_pattern(scene, monkeypatch):
    for name in ("a.png", "n/[1].png", "n/b.png", "s/b.png"):
        scene.photo(name, size=(40, 30), focal_px=40)
    monkeypatch.chdir(scene.folder)

    def drawn(*photos):
        files = scene.draw(*photos).files
        return sorted(str(f.relative_to(scene.out)).removesuffix(".overlay.jpg") for f in files)

    assert drawn("a.png") == drawn("photos/a.png") == drawn(scene.folder / "photos/a.png") == ["a"]
    assert drawn("n/[1].png") == ["n/[1]"]
    assert drawn("n") == drawn("photos/n/") == drawn("n/*", "n/b.png") == ["n/[1]", "n/b"]
    assert drawn("b.png") == drawn("photos/?/b.*") == ["n/b", "s/b"]
    with pytest.raises(InputError, match=r"a\.pgn\. Did you mean a\.png"):
        drawn("a.png", "a.pgn")


def test_every_name_gets_a_file_of_its_own_inside_the_folder(scene):
    names = ["a.jpg", "A.png", "../../up.jpg", "/root:1?.jpg", "é" * 200 + ".jpg"]
    for index in range(len(names)):
        scene.photo(f"{index}.png", size=(40, 30), focal_px=40)
    for index, name in enumerate(names):
        scene.conn.execute("UPDATE photo SET name = %s WHERE name = %s", [name, f"{index}.png"])

    files = scene.draw().files

    assert len({str(path).casefold() for path in files}) == len(names)
    assert sorted(files) == sorted(scene.out.rglob("*.jpg"))
    assert scene.draw("A.png").files[0] in files


def test_only_its_own_files_are_replaced(scene):
    scene.photo()
    (scene.folder / "link.png").symlink_to(scene.folder / "photos" / "a.png")
    (scene.folder / "clip.mp4").write_bytes(b"someone's video")
    write_photo(scene.folder / "other.jpg")
    before = {path: path.read_bytes() for path in scene.folder.rglob("*.*")}

    for out, cause in {
        "photos/a.png": "was loaded",
        "link.png": "was loaded",
        "other.jpg": "did not write it",
        "clip.mp4": "did not write it",
        "photos": "taken for photos",
        "photos/new/b.jpg": "taken for photos",
        "cameras.csv": "a file is in the way",
    }.items():
        with pytest.raises(InputError, match=cause):
            scene.draw(out=scene.folder / out)

    assert {path: path.read_bytes() for path in scene.folder.rglob("*.*")} == before
    for out in 2 * ("new", "new.jpg", "new.png", "new.mp4"):
        assert scene.draw(out=scene.folder / out).files[0].is_file()


def test_an_output_that_cannot_hold_what_is_asked_for_is_refused(scene):
    scene.photo().photo("b.png")

    for out, photos, options, cause in (
        ("a.jpg", (), {}, "2 photos are chosen"),
        ("a.jpg", ["a.png"], {"kinds": "labels"}, "blur the codes"),
        ("a.mp4", (), {"kinds": ["labels", "picture"]}, "one kind"),
        ("a.mov", (), {}, r"\.mp4 file"),
        ("a.mp4", (), {"speed": 0}, "above 0"),
        ("a", (), {"layers": ["roads"]}, "Pick from horizon"),
    ):
        with pytest.raises(InputError, match=cause):
            scene.draw(*photos, out=scene.out / out, **options)
    assert not scene.out.exists()


def test_a_missing_or_changed_photo_is_left_out(scene):
    scene.photo().photo("b.png").photo("c.png")
    (scene.folder / "photos" / "a.png").unlink()
    write_photo(scene.folder / "photos" / "b.png", seed=9)

    drawn = scene.draw(kinds=["picture", "labels"])

    assert sorted(path.name for path in scene.out.iterdir()) == ["c.labels.png", "c.overlay.jpg"]
    assert "a.png" in drawn.skipped[0]
    assert "b.png has changed" in drawn.skipped[1]
    shutil.rmtree(scene.folder / "photos")
    assert scene.draw(kinds="labels").n_photos == 3


def test_the_command_draws_before_detect(scene, db, cli):
    scene.photo().layer("roadbed", (-4, -9, 4, 99)).layer("sidewalk", (4, -9, 6, 99))

    result = cli("overlay", "a.png", "--db", db, "--out", scene.out, "--as=labels", "--no-sidewalk")

    assert "Drew 1 photo" in result.stderr
    assert np.unique(read(scene.out / "a.labels.png")).tolist() == [1, 2, 3]
