"""Writes small videos."""

from fractions import Fraction

import av
import numpy as np


def numbered(n_frames):
    """Frames of 64 × 48 whose stripes are the bits of their number."""
    bits = np.unpackbits(np.arange(n_frames, dtype=np.uint8)[:, None], axis=1)
    return [np.tile(255 * each.repeat(8)[:, None], (48, 1, 3)) for each in bits]


def number_of(pixels):
    return int(np.packbits(pixels[24, 4::8, 0] > 128)[0])


def write_clip(path, frames, times_s=None, rotation_deg=0, codec="libx264", options=None, **tags):
    """At 10 frames a second unless given their times. The rotation is anticlockwise."""
    with av.open(str(path), "w", options=options or {}) as container:
        container.metadata.update(tags)
        stream = container.add_stream(codec, rate=10, options={"g": "25"})
        stream.cctx.options |= {"qp": "4"} if codec == "libx264" else {}
        stream.cctx.height, stream.cctx.width = frames[0].shape[:2]
        stream.cctx.time_base = Fraction(1, 1000)
        if rotation_deg:
            stream.set_display_rotation(rotation_deg)
        for number, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            frame.time_base = Fraction(1, 1000)
            frame.pts = round(1000 * (number / 10 if times_s is None else times_s[number]))
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
