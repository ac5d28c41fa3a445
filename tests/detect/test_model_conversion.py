import http.server
import shutil
import threading

import numpy as np
import pytest

from nyc3dgeo.detect.detector import detector_fingerprint, load_detector
from nyc3dgeo.errors import ModelError


@pytest.fixture(autouse=True)
def models(tmp_path, monkeypatch):
    monkeypatch.setenv("NYC3DGEO_HOME", str(tmp_path / "home"))
    return tmp_path / "home" / "models"


def save_small_yolos(folder, labels):
    """A detector of another family than the default, with random weights."""
    import torch
    import transformers

    torch.manual_seed(0)
    config = transformers.YolosConfig(
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
        image_size=[64, 96],
        num_detection_tokens=5,
        initializer_range=0.2,
        id2label=dict(enumerate(labels)),
    )
    model = transformers.YolosForObjectDetection(config).eval()
    model.save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(
        '{"size": {"width": 96, "height": 64}, "image_mean": [0.5, 0.5, 0.5],'
        ' "image_std": [0.25, 0.25, 0.25]}'
    )
    return model


def test_a_users_detector_is_converted_once_and_agrees_with_torch(tmp_path, models, capsys):
    import torch

    model = save_small_yolos(tmp_path / "mine", ["person", "Car", "lorry"])
    image = np.random.default_rng(0).integers(256, size=(64, 96, 3), dtype=np.uint8)
    with torch.no_grad():
        pixels = (torch.tensor(image).permute(2, 0, 1)[None] / 255 - 0.5) / 0.25
        expected = model(pixels).logits[0].softmax(-1)[:, 1:3].sum(-1).numpy()

    load_detector(tmp_path / "mine")
    found = load_detector(tmp_path / "mine").detect(image)

    assert found.scores[0] == pytest.approx(expected.max(), abs=1e-4)
    assert capsys.readouterr().err.count("Converting") == 1
    by_torch = load_detector(tmp_path / "mine", device="cpu:0").detect(image)
    assert by_torch.boxes == pytest.approx(found.boxes, abs=0.01)

    (network,) = models.glob("mine-*/network.xml")
    network.write_text("<net")
    with pytest.raises(ModelError, match=r"Delete .*mine-"):
        load_detector(tmp_path / "mine").detect(image)


def test_a_detector_with_no_vehicle_class_is_refused_and_leaves_nothing(tmp_path, models):
    save_small_yolos(tmp_path / "pets", ["cat", "dog"])

    with pytest.raises(ModelError, match=r"pets has no vehicle class.*cat"):
        load_detector(tmp_path / "pets")

    assert not [path for path in models.iterdir() if path.is_dir()]


def test_a_name_that_the_hub_lacks_says_to_check_the_spelling(tmp_path, monkeypatch):
    class EmptyHub(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), EmptyHub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        try:
            with pytest.raises(ModelError, match=r"nobody/nothing .*Check the spelling"):
                load_detector("nobody/nothing")
        finally:
            hub.shutdown()


def test_a_folder_without_a_checkpoint_is_refused(tmp_path):
    with pytest.raises(ModelError, match="save_pretrained"):
        load_detector(tmp_path)


def test_a_folders_fingerprint_follows_its_weights_and_not_its_place(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/config.json").write_text("{}")
    (tmp_path / "a/model.safetensors").write_bytes(b"1")
    copy = shutil.copytree(tmp_path / "a", tmp_path / "b")
    assert detector_fingerprint(copy) == detector_fingerprint(tmp_path / "a")

    (copy / "model.safetensors").write_bytes(b"2")
    assert detector_fingerprint(copy) != detector_fingerprint(tmp_path / "a")
