import pytest
import shapely

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.scene import read_scene
from nyc3dgeo.pipeline.load import load_scene
from tests.street import one, write_cameras, write_photo, write_vector

PHOTOS = '[photos]\npath = "photos"\ncameras = "cameras.csv"\n'
ROADBED = '[roadbed]\npath = "road.gpkg"\n'
LABELS = '[labels]\npath = "labels.csv"\n'


@pytest.fixture
def scene(tmp_path):
    write_photo(tmp_path / "photos/a.jpg")
    write_photo(tmp_path / "photos/b.jpg", seed=1)
    write_cameras(tmp_path / "cameras.csv", ["a.jpg", "b.jpg"])
    write_vector(tmp_path / "road.gpkg", [shapely.box(0, 0, 10, 10)])
    (tmp_path / "labels.csv").write_text("photo,x1,y1,x2,y2\nb.jpg,1,1,50,50")
    return tmp_path / "scene.toml"


def load(conn, scene, text):
    scene.write_text(text)
    return load_scene(conn, scene, read_scene(scene))


def counts(conn, *tables):
    return [one(conn, f"SELECT count(*) FROM {table}") for table in tables]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PHOTOS + "[roadbeds]\npath = 'road.gpkg'", "unknown key 'roadbeds'. Did you mean roadbed"),
        (PHOTOS.replace("path", "paht"), r"unknown key 'paht' under \[photos\]. Did you mean path"),
        (PHOTOS + 'timezone = "UTC"', "Move it above the first table"),
        (
            PHOTOS + "height_above_ground_m = 'tall'",
            "height_above_ground_m under .photos. is 'tall'",
        ),
        ('roadbed = "road.gpkg"\n' + PHOTOS, "roadbed must be a table"),
        (ROADBED, r"add a \[photos\] table"),
        (PHOTOS + "[osm]\npath = 'gone.osm'", "gone.osm does not exist"),
        ("[photos", "not valid TOML"),
        ('timezone = "Europe/Berln"\n' + PHOTOS, "such as Europe/Berlin"),
        ('crs = "EPSG:2263"\n' + PHOTOS, "in metres"),
    ],
)
def test_a_bad_scene_names_itself_and_the_cause(blank, scene, text, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        load(blank, scene, text)

    assert "scene.toml" in str(refusal.value)


def test_a_scene_loads_whole_or_not_at_all(blank, scene):
    (scene.parent / "labels.csv").write_text("photo,x1,y1,x2,y2\nb.jpg,1,1,wide,50")

    with pytest.raises(InputError, match=r"labels\.csv, line 2"):
        load(blank, scene, PHOTOS + ROADBED + LABELS)

    assert counts(blank, "source", "photo", "camera", "roadbed") == [0, 0, 0, 0]


def test_the_database_follows_the_scene_but_keeps_peoples_labels(blank, scene):
    load(blank, scene, PHOTOS + ROADBED + LABELS)
    (scene.parent / "photos/b.jpg").rename(scene.parent / "b.jpg")

    load(blank, scene, PHOTOS)
    assert counts(blank, "photos", "roadbed", "road_surface", "labels", "label") == [1, 0, 0, 0, 1]

    (scene.parent / "b.jpg").rename(scene.parent / "photos/b.jpg")
    load(blank, scene, PHOTOS + ROADBED + LABELS)
    assert counts(blank, "photos", "roadbed", "labels") == [2, 1, 1]


def test_a_layer_may_have_several_files_and_windows_line_ends(blank, scene):
    write_vector(scene.parent / "b.gpkg", [shapely.box(20, 0, 30, 10)])
    text = PHOTOS + "[[roadbed]]\npath = '.\\road.gpkg'\n[[roadbed]]\npath = 'b.gpkg'\n"

    load(blank, scene, "\ufeff" + text.replace("\n", "\r\n"))

    assert counts(blank, "roadbed") == [2]
