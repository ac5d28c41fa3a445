import av
import numpy as np
import pytest

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.photos import read_pixels
from tests.video.clips import number_of, numbered, write_clip


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "mov"])
def test_each_time_gives_its_frame_in_any_order(tmp_path, suffix):
    clip = write_clip(tmp_path / f"clip.{suffix}", numbered(120))
    wanted = [0, 5, 5, 10, 11, 110, 119, 60, 3, 0, 74, 75, 76, 49]

    assert [number_of(read_pixels(clip, 1, number / 10)) for number in wanted] == wanted
    with pytest.raises(InputError, match=r"no frame at 12\.500 s"):
        read_pixels(clip, 1, 12.5)
    assert number_of(read_pixels(clip, 1, 2.0)) == 20


def test_frames_in_order_open_the_video_once(tmp_path, monkeypatch):
    clip, opened, real_open = write_clip(tmp_path / "clip.mp4", numbered(60)), [], av.open
    monkeypatch.setattr(av, "open", lambda *a, **k: opened.append(a) or real_open(*a, **k))

    assert [number_of(read_pixels(clip, 1, n / 2)) for n in range(12)] == list(range(0, 60, 5))
    assert len(opened) == 1


def test_a_clip_flagged_clockwise_has_its_stored_top_left_at_top_right(tmp_path):
    stored = np.zeros((48, 64, 3), np.uint8)
    stored[:16, :16] = 255
    clip = write_clip(tmp_path / "clip.mp4", [stored] * 2, rotation_deg=-90)

    shown = read_pixels(clip, 1, 0.0)

    assert shown.shape == (64, 48, 3)
    assert shown[:12, -12:].min() > 200
    assert shown[:12, :12].max() < 50
    assert read_pixels(clip, 0.5, 0.0).shape == (32, 24, 3)
