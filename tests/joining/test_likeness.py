import numpy as np

from nyc3dgeo.detect.likeness import embeddings, paints
from nyc3dgeo.detect.pixels import cut
from nyc3dgeo.match.joining.summary import colour_names


def test_the_paint_is_not_that_of_the_windows_or_of_a_vehicle_in_front():
    image = np.full((200, 300, 3), 120, np.uint8)
    image[50:130, 50:170] = (190, 20, 25)
    image[50:95, 50:170] = (25, 28, 32)
    image[70:170, 90:250] = (25, 80, 200)
    boxes = np.array([[50.0, 50, 170, 130], [90, 70, 250, 170]])

    found = paints(np.array([cut(image, box) for box in boxes]), boxes)

    assert colour_names(found).tolist() == ["red", "blue"]


def test_embeddings_keep_the_angles_between_features():
    one, other = np.random.default_rng(0).normal(size=(2, 1536))
    short = embeddings(np.array([one, one + other, other])).astype(float)
    short /= np.linalg.norm(short, axis=1, keepdims=True)

    assert np.abs(short @ short[0] - (1, 0.707, 0)).max() < 0.2
