"""Photos with the map and the placed shapes drawn in, as images or as a video."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice
from pathlib import Path

import psycopg
from PIL import Image

from nyc3dgeo.errors import InputError
from nyc3dgeo.output.files import replacing, require_writable
from nyc3dgeo.output.images import save
from nyc3dgeo.output.video import put_in_pane, write_video
from nyc3dgeo.overlay.choices import Kind, Layer
from nyc3dgeo.pipeline.drawing import destinations
from nyc3dgeo.pipeline.drawing.chosen_photos import ListedPhoto, choose_photos, list_photos
from nyc3dgeo.pipeline.drawing.painter import Painter
from nyc3dgeo.pipeline.drawing.screenplay import (
    CUT_PAUSE_S,
    LONGEST_PAUSE_S,
    Screenplay,
    screenplay,
)
from nyc3dgeo.pipeline.drawing.shots import read_shots
from nyc3dgeo.pipeline.drawing.surroundings import DISTRICT_M
from nyc3dgeo.place import CONFIDENT
from nyc3dgeo.progress import say, track
from nyc3dgeo.wording import counted


@dataclass(frozen=True)
class Overlays:
    files: list[Path]
    n_photos: int  # that were drawn
    skipped: list[str]  # why each of the others was not


def draw_overlays(
    conn: psycopg.Connection,
    out: Path | str,
    photos: Iterable[str | Path] | str | Path = (),
    *,
    kinds: Iterable[str] | str = (Kind.picture,),
    layers: Iterable[str] | str = tuple(Layer),
    min_score: float = CONFIDENT,
    speed: float = 1.0,
) -> Overlays:
    """Draw photos into a folder, one photo into a .jpg or .png file, or a video into an .mp4 file.

    `photos` are names, paths or patterns; with none, all are drawn. `kinds` are among picture,
    labels and occlusion. `speed` is how many times faster than life a video runs.
    """
    out, wanted = Path(out).expanduser(), _among(Kind, kinds) or [Kind.picture]
    shown = _among(Layer, layers)
    if not 0 < speed < math.inf:
        raise InputError(f"A speed of {speed:g} cannot be played. Give one above 0.")
    listed = list_photos(conn)
    chosen = choose_photos(listed, [photos] if isinstance(photos, str | Path) else photos)
    form = destinations.form_of(out, wanted, len(chosen))
    if form == "folder":
        stems = destinations.stems(listed)
        endings = [ending for kind in wanted for ending in destinations.ENDINGS[kind]]
        files = {each.id: [out / (stems[each.id] + end) for end in endings] for each in chosen}
    else:
        files = {chosen[0].id: [out]}
    paths = [path for own in files.values() for path in own]
    destinations.refuse_to_replace_inputs(conn, paths)
    if form != "video":
        destinations.refuse_to_mix_with_photos(conn, paths)
    require_writable(out if form == "folder" else out.parent)

    painter = Painter(conn, shown)
    least_score = min_score if Layer.shapes in shown else None
    if form == "video":
        script = screenplay(chosen, speed)
        _explain(script)
        write_video(out, script.size_px, _frames(conn, painter, script, wanted[0], least_score))
    else:
        paths = list(_write_stills(conn, painter, chosen, wanted, files, least_score))
    return Overlays(paths, painter.n_drawn, painter.skipped)


def _among[T: StrEnum](choices: type[T], names: Iterable[str] | str) -> list[T]:
    given = {names} if isinstance(names, str) else set(names)
    for name in given - set(choices):
        raise InputError(f"{name!r} cannot be drawn. Pick from {', '.join(choices)}.")
    return [each for each in choices if each in given]


def _write_stills(
    conn: psycopg.Connection,
    painter: Painter,
    photos: Sequence[ListedPhoto],
    kinds: Sequence[Kind],
    files: Mapping[int, Sequence[Path]],
    min_score: float | None,
) -> Iterator[Path]:
    shots = read_shots(conn, [each.id for each in sorted(photos, key=_quickest_order)], min_score)
    for shot in track(shots, "Drawing", len(photos)):
        if contents := painter.paint(shot, kinds):
            with ExitStack() as stack:  # a photo's files appear together
                for path, content in zip(files[shot.id], contents, strict=False):
                    save(stack.enter_context(replacing(path)), content)
            yield from files[shot.id]
    painter.conclude()


def _quickest_order(photo: ListedPhoto) -> tuple:
    """A video is decoded once, a district read once, and a fixed camera's map drawn once."""
    if photo.video_time_s is not None:
        return 1, photo.path, photo.video_time_s
    return 0, photo.x // DISTRICT_M, photo.y // DISTRICT_M, photo.camera_id


def _frames(
    conn: psycopg.Connection,
    painter: Painter,
    script: Screenplay,
    kind: Kind,
    min_score: float | None,
) -> Iterator[tuple[Image.Image, float]]:
    photo_ids = [photo.id for cut in script.cuts for photo in cut.photos.values()]
    shots, screen = read_shots(conn, photo_ids, min_score), Image.new("RGB", script.size_px)
    for cut in track(script.cuts, "Drawing"):
        for pane, shot in zip(cut.photos, islice(shots, len(cut.photos)), strict=False):
            if contents := painter.paint(shot, [kind], pane, script.pane_px):
                picture, when = next(iter(contents)), shot.taken_at
                assert isinstance(picture, Image.Image)
                caption = f"{when:%Y-%m-%d %H:%M:%S %Z}   {shot.name}" if when else shot.name
                put_in_pane(screen, script.pane_px, pane, picture, caption)
        yield screen, cut.until_s
    painter.conclude()


def _explain(script: Screenplay) -> None:
    if script.n_untimed:
        say(f"For want of a time, {counted(script.n_untimed, 'photo')} will go in order of name.")
    if script.n_pauses_cut:
        say(
            f"{counted(script.n_pauses_cut, 'pause')} of over {LONGEST_PAUSE_S // 60} minutes "
            f"will last {CUT_PAUSE_S} s."
        )
