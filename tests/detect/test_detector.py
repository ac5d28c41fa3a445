import os
import subprocess
import sys

import numpy as np
import pytest

from nyc3dgeo.detect.detector import decode
from nyc3dgeo.detect.settings import DetectorSettings
from nyc3dgeo.geometry.boxes import iou
from nyc3dgeo.geometry.camera import Camera, Lens, rotation_from_angles
from nyc3dgeo.shapes.catalogue import shape_named
from nyc3dgeo.shapes.raster import PosedShape, render_vehicles


def settings(softmax=True):
    """For logits of person, car, truck and, under softmax, nothing. It knows no bus."""
    return DetectorSettings([[1], [2], []], softmax, False, 800, 1333, None)


def test_a_score_is_the_probability_of_any_vehicle_and_doubtful_boxes_go():
    logits = np.log([[0.1, 0.2, 0.1, 0.6], [0.9, 0.01, 0.01, 0.08], [0.1, 0.6, 0.2, 0.1]])
    unit_boxes = np.array([[0.5, 0.5, 0.2, 0.2], [0.5, 0.5, 0.5, 0.5], [0.9, 0.5, 0.4, 0.2]])

    found = decode(logits, unit_boxes, settings(), 200, 100)

    assert found.scores == pytest.approx([0.3, 0.8])
    assert found.class_probabilities[1] == pytest.approx([0.75, 0.25, 0])
    assert found.boxes == pytest.approx(np.array([[80, 40, 120, 60], [140, 40, 200, 60]]))


def test_classes_scored_alone_combine_as_independent_chances():
    found = decode(np.zeros((1, 3)), np.full((1, 4), 0.5), settings(softmax=False), 200, 100)

    assert found.scores == pytest.approx([0.75])


@pytest.mark.parametrize(
    ("photo_px", "input_px"),
    [((4000, 3000), (1067, 800)), ((1242, 375), (1333, 402)), ((5000, 2), (1333, 64))],
)
def test_a_photo_is_scaled_to_the_detectors_limits(photo_px, input_px):
    assert settings().input_size_px(*photo_px) == input_px


def test_the_default_detector_boxes_a_rendered_car(detector):
    camera = Camera(
        Lens.centred(1000, 300, 700), np.array([0, 0, 1.6]), rotation_from_angles(0, -4, 0)
    )
    car = PosedShape(shape_named("compact_suv"), [3, 12, 0], 0.6, paint=(170, 30, 30))
    rendering = render_vehicles(camera, [car])
    image = np.where(rendering.instance[..., None] < 0, np.uint8(130), rendering.colour)
    rows, columns = np.nonzero(rendering.instance >= 0)
    box = np.array([[columns.min(), rows.min(), columns.max(), rows.max()]])

    found = detector.detect(image)

    assert found.scores[0] > 0.8
    assert iou(found.boxes[:1], box) > 0.85


def test_a_blank_photo_has_no_confident_vehicle(detector):
    assert not np.any(detector.detect(np.full((300, 1000, 3), 130, np.uint8)).scores > 0.5)


def test_a_grey_image_is_refused(detector):
    with pytest.raises(ValueError, match="height, width, 3"):
        detector.detect(np.zeros((300, 1000), np.uint8))


@pytest.mark.usefixtures("detector", "heads")
def test_converted_models_run_without_torch_the_hub_or_telemetry():
    script = """
import sys
import numpy as np

def refuse_network(event, _):
    assert event not in ("socket.connect", "socket.getaddrinfo"), event

sys.addaudithook(refuse_network)
from nyc3dgeo.detect.detector import load_detector
from nyc3dgeo.detect.heads import load_heads

image = np.zeros((20, 400, 3), np.uint8)
load_detector().detect(image)
load_heads().describe(image, [[0, 0, 20, 20]], [[1, 0, 0]])
unwanted = ("torch", "transformers", "huggingface_hub", "openvino_telemetry", "sklearn", "nncf")
print([name for name in unwanted if sys.modules.get(name)])
"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    result = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True
    )

    assert result.stdout.strip() == "[]", result.stderr
