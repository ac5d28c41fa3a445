from dataclasses import replace

import av
import numpy as np
import pytest
from PIL import Image

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.photos import photo_hash
from nyc3dgeo.pipeline.drawing.chosen_photos import ListedPhoto
from nyc3dgeo.pipeline.drawing.screenplay import screenplay
from tests.overlay.scene import read
from tests.street import load, write_cameras
from tests.video.clips import number_of, numbered, write_clip

RED, GREEN, BLUE, BLACK = (200, 30, 30), (30, 200, 30), (30, 30, 200), (0, 0, 0)


def coloured(scene, colours):
    for name, colour in colours.items():
        path = scene.folder / "photos" / name
        with Image.open(path) as old:
            Image.new("RGB", old.size, colour).save(path)
        query = "UPDATE photo SET content_hash = %s WHERE name = %s"
        scene.conn.execute(query, [photo_hash(path), name])


def played(scene, **options):
    """Each frame's time and pixels, and the video's length."""
    (path,) = scene.draw(out=scene.folder / "a.mp4", **options).files
    with av.open(path) as file:
        codec = file.streams.video[0].cctx
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
        frames = {frame.time: frame.to_ndarray(format="rgb24") for frame in file.decode()}
        return frames, file.duration / 1e6


def colour_at(pixels, across, down=0.5):
    return pytest.approx(pixels[int(down * len(pixels)), int(across * pixels.shape[1])], abs=4)


def test_photos_come_at_their_real_times_across_daylight_saving(scene):
    scene.photo("c.png", time="2024:03:10 01:59:59").photo("a.png", time="2024:03:10 03:00:02")
    scene.photo("b.png", time="2024:03:10 03:00:00")
    scene.conn.execute(
        "UPDATE photo SET taken_at = taken_at - '0.7 s'::interval WHERE name = 'b.png'"
    )
    coloured(scene, {"c.png": RED, "b.png": GREEN, "a.png": BLUE})

    frames, length_s = played(scene, layers=[])

    assert list(frames)[:5] == pytest.approx([0, 0.3, 1.3, 2.3, 3])
    shown = [colour_at(each, 0.5) for each in frames.values()]
    assert shown[:5] == [RED, GREEN, GREEN, GREEN, BLUE]
    assert length_s == pytest.approx(4.5)
    assert played(scene, speed=3)[1] == pytest.approx(1.5)


def test_cameras_of_two_sizes_play_side_by_side(scene):
    for name, second in (("a1.png", 0), ("a2.png", 2), ("a3.png", 3)):
        scene.photo(name, size=(401, 301), time=f"2025:06:17 12:00:0{second}")
    scene.photo("b.png", size=(151, 301), heading_deg=90, time="2025:06:17 12:00:01")
    coloured(scene, {"a1.png": RED, "a2.png": GREEN, "b.png": BLUE})

    frames, _ = played(scene, layers=[])

    panes = [(colour_at(frames[s], 0.25), colour_at(frames[s], 0.75)) for s in range(3)]
    assert panes == [(RED, BLACK), (RED, BLUE), (GREEN, BLUE)]
    assert colour_at(frames[2], 0.55) == BLACK  # beside the narrow photo, which is not stretched


def test_a_video_that_fails_leaves_the_last_one_as_it_was(scene):
    scene.photo()
    (path,) = scene.draw(out=scene.out / "a.mp4").files
    before = path.read_bytes()
    (scene.folder / "photos" / "a.png").unlink()

    with pytest.raises(InputError, match=r"a\.png"):
        scene.draw(out=path)

    assert list(scene.out.iterdir()) == [path]
    assert path.read_bytes() == before


def test_a_loaded_video_comes_out_frame_by_frame_and_is_never_replaced(scene):
    clip = write_clip(scene.folder / "curb.mp4", numbered(30), rotation_deg=180)
    cameras = write_cameras(scene.folder / "fixed.csv", ["*"])
    load(scene.conn, "video", clip, cameras=cameras, start="2025-06-17 15:30:00")

    frames, length_s = played(scene, layers=[])
    stills = scene.draw(clip, out=scene.folder, layers=[]).files

    assert (list(frames), length_s) == ([0, 0.5, 1, 1.5, 2, 2.5], 3)
    expected = list(range(0, 30, 5))
    assert [number_of(each[::-10, ::-10]) for each in frames.values()] == expected
    assert [number_of(read(path)[::-1, ::-1]) for path in stills] == expected
    assert stills[1] == scene.folder / "curb-mp4" / "00h00m00s500.overlay.jpg"
    with pytest.raises(InputError, match="was loaded"):
        scene.draw(out=clip)


def listed(times_s, cameras):
    return [
        ListedPhoto(key, f"{key}.jpg", f"/{key}.jpg", None, time_s, camera, "", 4000, 3000, 0, 0)
        for key, (time_s, camera) in enumerate(zip(times_s, cameras, strict=True))
    ]


def starts_s(script):
    return [0, *(cut.until_s for cut in script.cuts[:-1])]


def test_a_burst_shares_its_second_and_a_long_pause_is_cut():
    script = screenplay(listed([10, 10, 11, 211, 90_000, None], range(6)), speed=1)

    assert starts_s(script) == [0, 0.5, 1, 201, 203, 204]
    assert script.size_px == (1440, 1080)


def test_cameras_that_follow_one_another_share_a_pane():
    script = screenplay(listed([0, 1, 2, 3], [1, 1, 2, 2]), speed=1)

    assert [list(cut.photos) for cut in script.cuts] == [[0]] * 4


def test_a_fixed_camera_that_sways_stays_in_its_pane():
    photos = listed(range(5), [1, 2, 1, 3, 1])

    script = screenplay([replace(each, has_turned=each.camera_id > 1) for each in photos], speed=1)

    assert [list(cut.photos) for cut in script.cuts] == [[0]] * 5


def test_a_fast_video_keeps_no_more_frames_than_a_screen_shows():
    script = screenplay(listed(np.arange(600.0), [1] * 600), speed=600)

    assert 50 < len(script.cuts) < 70
    assert script.cuts[-1].until_s == pytest.approx(1, abs=0.02)


def test_too_many_cameras_at_once_are_refused():
    with pytest.raises(InputError, match="20 cameras at once"):
        screenplay(listed([0] * 20 + [1] * 20, [*range(20)] * 2), speed=1)
