from datetime import UTC, datetime, timedelta

import av
import numpy as np
import pytest

from nyc3dgeo.db.settings import read_settings
from nyc3dgeo.errors import InputError
from nyc3dgeo.load.name_times import time_in_name
from nyc3dgeo.load.photos import read_pixels
from tests.street import CAMERA_COLUMNS, load, lonlat, one, write_cameras, write_photo
from tests.video.clips import number_of, numbered, write_clip

START, START_UTC = "2025-06-17 15:30:00", datetime(2025, 6, 17, 19, 30, tzinfo=UTC)


@pytest.fixture
def load_clip(conn, tmp_path):
    fixed = write_cameras(tmp_path / "fixed.csv", ["*"])

    def loader(path, **options):
        return load(conn, "video", path, **{"cameras": fixed, "start": START} | options)

    return loader


@pytest.fixture
def clip(tmp_path):
    return write_clip(tmp_path / "curb.mp4", numbered(30))


def seconds(conn):
    rows = conn.execute("SELECT taken_at FROM photos ORDER BY taken_at")
    return [(time - START_UTC).total_seconds() for (time,) in rows]


def write_route(path, column, *rows):
    """Each row is a time, x, y and a heading."""
    lines = [
        "{},{!r},{!r},1.5,{},0,0,400".format(time, *lonlat(x, y), heading_deg)
        for time, x, y, heading_deg in rows
    ]
    path.write_text("\n".join([CAMERA_COLUMNS.replace("photo", column), *lines]))
    return path


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [("mp4", "libx264"), ("ts", "libx264"), ("webm", "libvpx-vp9"), ("avi", "mpeg4")],
)
def test_two_frames_a_second_share_one_camera(conn, tmp_path, load_clip, suffix, codec):
    path = write_clip(tmp_path / f"curb.{suffix}", numbered(30), codec=codec)

    assert load_clip(path).count == 6
    assert seconds(conn) == [0, 0.5, 1, 1.5, 2, 2.5]
    assert one(conn, "SELECT count(*) FROM camera") == 1
    time_s = one(
        conn, "SELECT video_time_s FROM photo WHERE name = %s", f"{path.name}/00h00m01s500"
    )
    assert number_of(read_pixels(path, 1, time_s)) == 15


def test_frames_keep_their_own_times_at_a_variable_rate(conn, tmp_path, load_clip):
    load_clip(write_clip(tmp_path / "a.mp4", numbered(5), [0, 0.1, 0.2, 0.7, 0.8]), fps=10)

    assert seconds(conn) == [0, 0.1, 0.2, 0.7, 0.8]


def test_a_phone_held_upright_has_an_upright_camera(conn, tmp_path, load_clip):
    load_clip(write_clip(tmp_path / "a.mp4", numbered(2), rotation_deg=-90))

    assert conn.execute("SELECT width_px, height_px FROM photos").fetchall() == [(48, 64)]


def test_seconds_go_on_as_the_clocks_change(conn, load_clip, clip):
    load_clip(clip, start="2024-03-10 01:59:59", fps=1)

    local = conn.execute(
        "SELECT (taken_at AT TIME ZONE 'America/New_York')::time::text FROM photos ORDER BY 1"
    )
    assert local.fetchall() == [("01:59:59",), ("03:00:00",), ("03:00:01",)]


@pytest.mark.parametrize(
    ("name", "tags", "first"),
    [
        ("a.mp4", {"creation_time": "2025-06-17T19:30:00Z"}, START_UTC),
        ("a.mov", {"com.apple.quicktime.creationdate": "2025-06-17T15:30:00-0400"}, START_UTC),
        (
            "a.mp4",
            {"creation_time": "2025-06-17T19:30:03Z", "com.android.version": "15"},
            START_UTC,
        ),
        ("VID_20250617_153000.mp4", {"creation_time": "2026-01-01T00:00:00Z"}, START_UTC),
        ("a.mp4", {"creation_time": "2000-01-01T00:00:09Z"}, datetime.fromtimestamp(0, UTC)),
    ],
)
def test_without_a_start_the_file_tells_it(conn, tmp_path, load_clip, name, tags, first):
    options = {"movflags": "use_metadata_tags"} if "com." in str(tags) else None
    load_clip(write_clip(tmp_path / name, numbered(30), options=options, **tags), start=None)

    assert abs(one(conn, "SELECT min(taken_at) FROM photos") - first) < timedelta(seconds=0.2)


def test_a_new_database_reads_the_start_in_the_camera_s_zone(blank, tmp_path, clip):
    cameras = tmp_path / "c.csv"
    cameras.write_text(f"{CAMERA_COLUMNS}\nframe.png,-73.9857,40.7484,6,0,-10,0,400\n")

    load(blank, "video", clip, cameras=cameras, start=START)

    assert read_settings(blank).timezone.key == "America/New_York"
    assert seconds(blank)[0] == 0


def test_another_rate_replaces_the_frames_but_for_those_with_labels(conn, load_clip, clip):
    load_clip(clip)
    conn.execute(
        """INSERT INTO label (photo_id, class, x1, y1, x2, y2)
           SELECT id, 'car', 1, 1, 9, 9 FROM photo WHERE video_time_s = 1.5"""
    )

    load_clip(clip)
    assert len(seconds(conn)) == 6
    load_clip(clip, fps=1)
    assert seconds(conn) == [0, 1, 1.5, 2]
    load_clip(clip.rename(clip.with_name("renamed.mp4")), fps=0.5)
    assert seconds(conn) == [0, 1.5, 2]
    assert one(conn, "SELECT count(*) FROM labels") == 1


def test_two_cameras_videos_of_one_name_stay_apart(conn, tmp_path, load_clip):
    for _ in range(2):
        for folder, n_frames in (("north", 5), ("south", 4)):
            (tmp_path / folder).mkdir(exist_ok=True)
            load_clip(write_clip(tmp_path / folder / "video.mp4", numbered(n_frames)), fps=1)

    names = conn.execute("SELECT photo FROM photos ORDER BY 1").fetchall()
    assert names == [("south/video.mp4/00h00m00s000",), ("video.mp4/00h00m00s000",)]


@pytest.mark.parametrize(
    ("column", "times"),
    [("time_s", (0.5, 2.5)), ("time", ("2025-06-17 15:30:00.5", "2025-06-17T19:30:02.5Z"))],
)
def test_a_moving_camera_is_between_its_poses(conn, tmp_path, load_clip, clip, column, times):
    route = write_route(tmp_path / "r.csv", column, (times[1], 0, 20, 30), (times[0], 0, 0, 350))

    (skipped,) = load_clip(clip, cameras=route).skipped

    poses = conn.execute("SELECT ST_Y(geom) - 4511000, heading_deg FROM photos ORDER BY taken_at")
    found = np.array(poses.fetchall())
    assert found[:, 0] == pytest.approx([0, 5, 10, 15, 20], abs=1e-3)
    assert (found[:, 1] + 10.5) % 360 == pytest.approx([0.5, 10.5, 20.5, 30.5, 40.5])
    assert "1 frame, from curb.mp4/00h00m00s000, with no pose" in skipped


def test_no_pose_is_made_up_across_a_hole_in_the_log(conn, tmp_path, load_clip):
    rows = [(time_s, 0, 5 * time_s, 0) for time_s in (0, 1, 2, 12, 13)]
    path = write_clip(tmp_path / "a.mp4", numbered(14), range(14))

    load_clip(path, cameras=write_route(tmp_path / "r.csv", "time_s", *rows))

    assert seconds(conn) == [0, 1, 2, 12, 13]


def test_poses_of_another_hour_are_refused(tmp_path, load_clip, clip):
    rows = ("2025-06-17 16:30:00", 0, 0, 0), ("2025-06-17 16:30:03", 0, 9, 0)

    with pytest.raises(InputError, match=r"poses from 3,600\.0 s .* Check --start"):
        load_clip(clip, cameras=write_route(tmp_path / "r.csv", "time", *rows))


def write_sound(path):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("aac", rate=8000)
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        frame.sample_rate = 8000
        container.mux([*stream.encode(frame), *stream.encode()])


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("a.mp4", lambda path: path.write_bytes(b""), "cannot be read as a video"),
        ("a.mp4", lambda path: path.write_text("<html>Not found</html>"), "cannot be read as"),
        ("a.txt", lambda path: path.write_text("Some notes.\n" * 500), "is text"),
        ("a.mp4", write_sound, "has no picture"),
        ("a.jpg", write_photo, "is a photo"),
        (
            "a.mp4",
            lambda path: path.write_bytes(write_clip(path, numbered(30)).read_bytes()[:-900]),
            "cut short",
        ),
    ],
)
def test_what_is_no_video_is_refused(conn, tmp_path, load_clip, name, write, message):
    write(tmp_path / name)

    with pytest.raises(InputError, match=message):
        load_clip(tmp_path / name)
    assert one(conn, "SELECT count(*) FROM source") == 0


def test_a_download_that_stopped_gives_the_frames_that_came(conn, tmp_path, load_clip, capsys):
    path = write_clip(tmp_path / "a.mp4", numbered(200), options={"movflags": "faststart"})
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])

    assert 5 < load_clip(path).count < 35
    assert "is cut short" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("ch1_20250617153000_20250617160000.mp4", datetime(2025, 6, 17, 15, 30)),
        ("2025-06-17_0800-0900.mp4", datetime(2025, 6, 17, 8)),
    ],
)
def test_a_name_with_two_times_begins_at_the_first(name, time):
    assert time_in_name(name) == time


def test_two_videos_from_one_camera_cannot_share_a_time(conn, tmp_path, load_clip, clip):
    load_clip(clip)
    other = write_clip(tmp_path / "other.mp4", numbered(40))

    with pytest.raises(InputError, match="from one camera at the same time"):
        load_clip(other)
    assert load_clip(other, start="2025-06-17 15:30:03").count == 8


def test_loading_again_with_no_start_keeps_the_clock(conn, load_clip, clip):
    load_clip(clip)
    load_clip(clip, start=None, fps=1)

    assert seconds(conn) == [0, 1, 2]


def test_a_recording_whose_name_was_reused_loads_under_its_new_one(conn, tmp_path, load_clip, clip):
    load_clip(clip)
    first = clip.rename(tmp_path / "first.mp4")
    load_clip(write_clip(clip, numbered(20)), start="2025-06-17 15:31:00")
    load_clip(first)

    assert seconds(conn) == [0, 0.5, 1, 1.5, 2, 2.5, 60, 60.5, 61, 61.5]


def test_each_camera_s_snapshots_are_sampled_by_themselves(conn, tmp_path, load_clip):
    for seed, name in enumerate(f"{side}/2025-06-17_15-30-0{s}.jpg" for side in "ns" for s in "01"):
        write_photo(tmp_path / "all" / name, seed=seed // 2)
    cameras = write_cameras(tmp_path / "two.csv", ["n/*", "s/*"])

    assert load_clip(tmp_path / "all", cameras=cameras, start=None).count == 4
