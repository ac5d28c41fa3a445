"""An H.264 MP4 whose frames each have their own time."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
from av.video.reformatter import ColorRange, Colorspace
from PIL import Image

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.video import file_of, opened_video
from nyc3dgeo.output.files import replacing
from nyc3dgeo.output.images import SIGNATURE
from nyc3dgeo.output.pen import text_px, write

_TICK = Fraction(1, 1000)
_LONGEST_FRAME_S = 1.0  # some players stall on a longer one, so it is repeated
_BT709 = 1  # its number among primaries, transfer curves and matrices alike


def write_video(
    path: Path, size: tuple[int, int], frames: Iterable[tuple[Image.Image, float]]
) -> None:
    """Each frame comes with the second at which it ends. The sides of `size` are even."""
    # With its index at the front, a browser can play it while it downloads.
    options = {"movflags": "+faststart"}
    with replacing(path) as draft, av.open(draft.absolute(), "w", "mp4", options=options) as file:
        file.metadata["comment"] = SIGNATURE
        # No B-frames: packets then come in the order of the frames, whose lengths they need.
        stream = file.add_stream("libx264", options={"preset": "veryfast", "crf": "21", "bf": "0"})
        assert isinstance(stream, av.VideoStream)
        codec = stream.cctx
        codec.width, codec.height = size
        codec.pix_fmt, codec.gop_size = "yuv420p", 60
        codec.time_base = stream.time_base = _TICK
        codec.color_primaries = codec.color_trc = codec.colorspace = _BT709
        lengths: dict[int | None, int] = {}

        def encode(frame: av.VideoFrame | None) -> None:
            for packet in stream.encode(frame):
                packet.duration = lengths.pop(packet.pts)
                file.mux(packet)

        for frame, length in _timed(frames):
            lengths[frame.pts] = length
            encode(frame)
        encode(None)


def put_in_pane(
    screen: Image.Image, pane_px: tuple[int, int], pane: int, picture: Image.Image, caption: str
) -> None:
    """Panes fill the screen row by row. A picture of another shape gets black bars."""
    padded = Image.new("RGB", pane_px)
    padded.paste(picture, ((pane_px[0] - picture.width) // 2, (pane_px[1] - picture.height) // 2))
    size_px = text_px(padded)
    write(padded, (pane_px[0], pane_px[1]), caption, (255, 255, 255), size_px)
    row, column = divmod(pane, screen.width // pane_px[0])
    screen.paste(padded, (column * pane_px[0], row * pane_px[1]))


def is_our_video(path: Path) -> bool:
    with suppress(InputError), opened_video(path) as stream:
        return file_of(stream).metadata.get("comment") == SIGNATURE
    return False


def _timed(frames: Iterable[tuple[Image.Image, float]]) -> Iterator[tuple[av.VideoFrame, int]]:
    now, longest = 0, round(_LONGEST_FRAME_S / _TICK)
    for picture, until_s in frames:
        frame = av.VideoFrame.from_image(picture).reformat(
            format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
        )
        frame.time_base = _TICK
        while (left := round(until_s / _TICK) - now) > 0:
            frame.pts, length = now, longest if left > 1.5 * longest else left
            yield frame, length
            now += length
