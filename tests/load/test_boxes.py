import json

import numpy as np
import pytest

from nyc3dgeo.detect.models import Models
from nyc3dgeo.errors import InputError
from nyc3dgeo.pipeline import detect
from nyc3dgeo.pipeline.evaluate import labelled_photos
from nyc3dgeo.pipeline.load_detections import unload_detections
from tests.street import ORIGIN, load, load_photos, one, write_cameras

# In photos of 400 by 300: a car and a person in 0001.jpg, a bus in 0002.jpg, nothing in 0003.jpg.
EXPECTED = [
    ("0001.jpg", "car", 40, 150, 120, 210, 0.9),
    ("0002.jpg", "bus", 200, 90, 360, 240, 0.6),
]
CSV = """photo,x1,y1,x2,y2,score,class
0001.jpg,40,150,120,210,0.9,car
0001.jpg,1,1,20,60,0.8,person
0002.jpg,200,90,360,240,0.6,bus
"""
IMAGES = {
    "images": [{"id": 7 + n, "file_name": f"images/000{n}.jpg"} for n in (1, 2, 3)],
    "categories": [{"id": 1, "name": "Bus"}, {"id": 2, "name": "person"}, {"id": 3, "name": "car"}],
}
KITTI_CAR = "Car 0.00 1 0 40 150 120 210 1.5 1.8 4.2 2 1.5 20 -1.5707963"


def results(first, second, car=3, person=2, bus=1):
    return [
        {"image_id": first, "category_id": car, "bbox": [40, 150, 80, 60], "score": 0.9},
        {"image_id": first, "category_id": person, "bbox": [1, 1, 19, 59], "score": 0.8},
        {"image_id": second, "category_id": bus, "bbox": [200, 90, 160, 150], "score": 0.6},
    ]


def yolo(car, person, bus):
    return {
        "in/0001.txt": f"{car} 0.2 0.6 0.2 0.2 0.9\r\n\r\n{person} 0.1 0.1 0.1 0.1 0.8",
        "in/0002.txt": f"{bus} 0.7 0.55 0.4 0.5 0.6\n",
    }


def voc(name, box, score=1, size=(400, 300), extra=""):
    corners = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>".format(*box)
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n<annotation><filename>old name.jpg</filename>'
        "<size><width>{}</width><height>{}</height></size>".format(*size)
        + f"<object><name>{name}</name><score>{score}</score>{extra}"
        f"<bndbox>{corners}</bndbox></object></annotation>"
    )


@pytest.fixture
def give(conn, tmp_path):
    """Writes files, and loads the first, or its folder."""
    load_photos(conn, tmp_path, ["0001.jpg", "0002.jpg", "0003.jpg"])

    def write_and_load(kind, files, **options):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(
                content if isinstance(content, str) else json.dumps(content)
            )
        if "images" in options:
            options["images"] = tmp_path / options["images"]
        return load(conn, kind, tmp_path / next(iter(files)).split("/")[0], **options)

    return write_and_load


def given(conn):
    return conn.execute(
        """SELECT name, class, round(x1), round(y1), round(x2), round(y2), score
           FROM given_box b JOIN photo p ON p.id = photo_id AND b.source_id = boxes_source_id
           ORDER BY name"""
    ).fetchall()


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"a.csv": CSV}, {}),
        ({"a.csv": "\ufeffRun 4\n\n" + CSV.upper().replace(",", ";").replace(";0.", ";0,")}, {}),
        ({"a.csv": "filename,xmin,ymin,xmax,ymax,confidence,label" + CSV[29:]}, {}),
        ({"a.json": IMAGES | {"annotations": results(8, 9)}}, {}),
        ({"a.json": results(8, 9), "index.json": IMAGES}, {"images": "index.json"}),
        ({"a.json": results(1, 2, 3, 1, 6)}, {"classes": "coco91"}),
        (yolo(2, 0, 5), {"classes": "coco80"}),
        (yolo(0, 1, 2) | {"in/classes.txt": "car\nperson\nbus\n"}, {}),
        (yolo(1, 2, 0) | {"data.yaml": "names: [bus, car, person]"}, {}),
        (
            {n.replace("in/", "in/labels/"): t for n, t in yolo(2, 0, 5).items()},
            {"classes": "coco80"},
        ),
        (yolo(4, 1, 0), {"classes": "4=car, 0=bus"}),
        (
            {
                "in/0001.xml": voc("car", (40, 150, 120, 210), 0.9),
                "in/0002.xml": voc("bus", (400, 180, 720, 480), 0.6, size=(800, 600)),
            },
            {},
        ),
    ],
)
def test_every_format_gives_the_same_boxes(conn, give, files, options):
    assert give("detections", files, **options).count == 2
    assert given(conn) == EXPECTED


def test_bare_numbers_are_cocos_when_its_car_is_the_commonest(conn, give):
    give("detections", yolo(2, 2, 5))

    assert [row[1] for row in given(conn)] == ["car", "car", "bus"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (yolo(0, 0, 2), "class numbers 0, 2 and no names"),
        ({"in/0001.txt": "0 80 180 80 60"}, "fractions of the photo"),
        ({"in/0001.txt": "0 0.1 0.1 0.2 0.1 0.2 0.2 0.1 0.2"}, "line 1 is neither YOLO"),
        ({"a.json": results(2, 4)}, "--images"),
        ({"a.json": [{"image_id": 1, "bbox": [1, 2]}]}, "not COCO JSON .annotations.0.bbox"),
        ({"a.json": "{"}, "not COCO JSON"),
        ({"a.csv": CSV.replace("0.9", "")}, "line 2: the score is missing"),
        ({"a.csv": CSV.replace("0.9", "90")}, "line 2: the score is not a probability"),
        ({"a.csv": CSV.replace("40,150,120", "440,150,520")}, "line 2: the box lies outside"),
        ({"a.csv": CSV.replace("car", "pkw").replace("bus", "lkw")}, "no class known as a vehicle"),
        ({"in/0001.xml": voc("car", (1, 1, 50, 50), size=(300, 400))}, "300×400, but 0001.jpg"),
        ({"in/0001.xml": "<annotation>"}, "not a Pascal VOC annotation"),
    ],
)
def test_doubtful_boxes_are_refused_whole(conn, give, files, cause):
    with pytest.raises(InputError, match=cause):
        give("detections", files)

    assert one(conn, "SELECT count(*) FROM photo WHERE boxes_source_id IS NOT NULL") == 0


def test_given_boxes_stand_in_for_the_detector_and_rerun_where_they_change(conn, give, tmp_path):
    give("detections", {"a.csv": CSV})
    assert detect.detect_photos(conn, Models("no/such-detector")).n_photos == 3
    assert one(conn, "SELECT array_agg(score ORDER BY score) FROM detection") == [0.6, 0.9]
    assert one(conn, "SELECT shape_probabilities FROM detection WHERE score = 0.6")[-1] > 0.5

    assert not give("detections", {"a.csv": CSV}).changed
    turned = CSV.replace("class", "class,azimuth_deg").replace("car", "car,90")
    give("detections", {"a.csv": turned})
    assert detect.detect_photos(conn, Models("no/such-detector")).n_photos == 1
    azimuths = one(conn, "SELECT azimuth_probabilities FROM detection WHERE score = 0.9")
    assert np.argmax(azimuths) == 90 / 5

    assert unload_detections(conn, [tmp_path / "a.csv"]) == 3
    assert one(conn, "SELECT count(*) FROM detection") == 0


def test_a_data_sets_top_folder_finds_its_photos(conn, shared_data, tmp_path):
    folder = shared_data / "cameras" / "nyc-dot"
    load(conn, "photos", folder, cameras=write_cameras(tmp_path / "cameras.csv", ["*"]))

    loaded = load(conn, "labels", folder, classes="ups=truck")

    assert loaded.count == 224 + 29 + 28 + 15 + 6  # car, police, truck, bus, ups
    assert len(labelled_photos(conn)) == 62


def test_two_files_share_out_a_folder_unless_they_overlap(conn, give):
    header, car, _, bus = CSV.splitlines()
    for _ in range(2):
        give("detections", {"a.csv": f"{header}\n{car}"})
        give("detections", {"b.csv": f"{header}\n{bus}"})
    assert given(conn) == EXPECTED

    give("detections", {"a.csv": CSV})
    give("detections", {"b.csv": f"{header}\n{bus}"})
    assert given(conn) == EXPECTED[1:]


def test_a_kitti_label_stands_where_its_camera_sees_it(conn, give):
    dont_care = "DontCare -1 -1 -10 5 5 50 50 -1 -1 -1 -1000 -1000 -1000 -10"
    walker = KITTI_CAR.replace("Car", "Pedestrian")
    calibration = "P2: 400 0 200 24 0 400 150 0 0 0 1 0"
    text = "\n".join([KITTI_CAR, dont_care, walker])

    give("labels", {"label_2/0001.txt": text, "calib/0001.txt": calibration})

    car, region = conn.execute(
        """SELECT class, ST_X(geom) - %s, ST_Y(geom) - %s, (heading_deg::numeric + 1) %% 360,
                  length_m, occlusion FROM labels ORDER BY id""",
        ORIGIN.tolist(),
    ).fetchall()
    assert list(map(float, car[1:])) == pytest.approx([2.06, 20, 1, 4.2, 1], abs=1e-3)
    assert region[:3] == ("ignore", None, None)


def test_a_photo_labelled_as_empty_counts_and_an_unlabelled_one_does_not(conn, give):
    loaded = give("labels", {"in/0001.txt": KITTI_CAR, "in/0002.txt": ""})

    assert loaded.summary.startswith("Loaded 1 label from")
    assert len(labelled_photos(conn)) == 2


def test_vocs_difficult_boxes_and_unknown_classes_are_not_scored(conn, give):
    hard = voc("car", (1, 1, 50, 50), extra="<difficult>1</difficult>")

    give("labels", {"in/0001.xml": hard, "in/0002.xml": voc("ups", (1, 1, 50, 50))})

    rows = conn.execute("SELECT class, occlusion FROM labels ORDER BY photo").fetchall()
    assert rows == [("car", 2), ("ignore", None)]
