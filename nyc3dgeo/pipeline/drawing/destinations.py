"""Where `overlay` writes, and what it must leave alone."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path, PurePosixPath

import psycopg

from nyc3dgeo.errors import InputError
from nyc3dgeo.output.images import JPEG_SUFFIXES, is_our_image
from nyc3dgeo.output.video import is_our_video
from nyc3dgeo.overlay.choices import Kind
from nyc3dgeo.pipeline.drawing.chosen_photos import ListedPhoto
from nyc3dgeo.wording import counted

# In a folder, each kind's files end in these. The first is the one that a file or a video gets.
ENDINGS = {
    Kind.picture: (".overlay.jpg",),
    Kind.labels: (".labels.png",),
    Kind.occlusion: (".occlusion.png", ".front.png", ".hidden.png", ".vehicles.json"),
}

_UNFIT = re.compile(r'[\x00-\x1f<>:"\\|?*]|^\.')
_LONGEST_STEM_BYTES = 200
_OTHER_MEDIA = re.compile(
    r"\.(mov|avi|mkv|webm|m4v|mpe?g|wmv|gif|tiff?|webp|bmp|avif|heic|pdf|svg)", re.IGNORECASE
)


def form_of(out: Path, kinds: Collection[Kind], n_photos: int) -> str:
    """Whether `out` is a "video", an "image" or a "folder"."""
    suffix = "" if out.is_dir() else out.suffix.lower()
    if _OTHER_MEDIA.fullmatch(suffix):
        raise InputError(f"{out} cannot be written. Give a folder, or a .jpg, .png or .mp4 file.")
    if suffix not in (".mp4", ".png", *JPEG_SUFFIXES):
        return "folder"
    if len(kinds) > 1:
        raise InputError(f"{out} can hold one kind of image. Ask for one, or give a folder.")
    if suffix == ".mp4":
        return "video"
    if n_photos > 1:
        raise InputError(
            f"{out} can hold one photo, and {counted(n_photos, 'photo')} are chosen. Name one, or "
            "give a folder or an .mp4 file."
        )
    if suffix in JPEG_SUFFIXES and Kind.picture not in kinds:
        raise InputError(f"{out} is a JPEG, which would blur the codes. End its name in .png.")
    return "image"


def stems(photos: Sequence[ListedPhoto]) -> dict[int, str]:
    """A relative path for each photo, by its id, that differs from the others' on any disk."""
    wanted = {photo.id: _stem(photo) for photo in photos}
    n_alike = Counter(stem.casefold() for stem in wanted.values())
    return {
        key: stem if n_alike[stem.casefold()] == 1 else f"{stem}~{key}"
        for key, stem in wanted.items()
    }


def _stem(photo: ListedPhoto) -> str:
    name = PurePosixPath(photo.name.lstrip("/"))
    # A frame's folder is not named as its video is, because that may lie in the same place.
    is_frame = photo.video_time_s is not None
    parts = str(name).replace(".", "-").split("/") if is_frame else [*name.parent.parts, name.stem]
    fit = (_UNFIT.sub("_", part).replace("~", "_").encode() for part in parts)
    return "/".join(part[:_LONGEST_STEM_BYTES].decode(errors="ignore") for part in fit)


def refuse_to_replace_inputs(conn: psycopg.Connection, paths: Sequence[Path]) -> None:
    """Only what `overlay` wrote, and nobody has loaded since, may be replaced."""
    existing = {str(path.resolve()): path for path in paths if path.exists()}
    for (loaded,) in conn.execute(
        """SELECT path FROM photo WHERE path = ANY(%(paths)s)
           UNION SELECT path FROM source WHERE path = ANY(%(paths)s)""",
        {"paths": list(existing)},
    ):
        raise InputError(
            f"{existing[loaded]} is a file that was loaded, so it is kept. Choose another --out."
        )
    for path in existing.values():
        is_ours = is_our_video if path.suffix.lower() == ".mp4" else is_our_image
        # A list of vehicles has no mark of its own, and is written with an occlusion image.
        marked = path.with_name(path.name.replace(".vehicles.json", ".occlusion.png"))
        if path.stat().st_size and not (marked.exists() and is_ours(marked)):
            raise InputError(
                f"{path} exists and `overlay` did not write it, so it is kept. "
                "Choose another --out."
            )


def refuse_to_mix_with_photos(conn: psycopg.Connection, paths: Sequence[Path]) -> None:
    folders = {folder.resolve() for folder in {path.parent for path in paths}}
    for (source,) in conn.execute("SELECT path FROM source WHERE kind IN ('photos', 'video')"):
        for folder in folders:
            if folder.is_relative_to(source):
                raise InputError(
                    f"Images written to {folder} would be taken for photos the next time that "
                    f"{source} is loaded. Choose an --out outside that folder."
                )
