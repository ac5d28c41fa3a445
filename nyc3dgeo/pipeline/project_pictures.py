"""The pictures that travel with a QGIS project."""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

import numpy as np
from PIL import Image

from nyc3dgeo.db.bulk import read_columns
from nyc3dgeo.output.files import replacing
from nyc3dgeo.output.pictures import NAME_LENGTH, as_jpeg, draw_boxes, picture_name
from nyc3dgeo.pipeline.freshness import fingerprint
from nyc3dgeo.pipeline.scope import OWN_SIGHTINGS, Scope
from nyc3dgeo.pipeline.shots import Shot, from_each, read_shots
from nyc3dgeo.progress import say
from nyc3dgeo.wording import counted

# What a form shows of a picture, and more of one that someone may act on.
_LONGEST_PX, _LONGEST_EVIDENCE_PX = 600, 1280
_QUALITY, _BOX_COLOUR = 80, "#ffe13c"
# The start of each picture's JPEG comment. A file without it is not ours to delete.
_MARK = b"nyc3dgeo "

type _Boxes = dict[tuple[float, ...], str]


class ProjectPictures:
    """At most `most`, besides those of the `evidence`, which are the names of offences' photos."""

    def __init__(self, scope: Scope, evidence: Collection[str], most: int) -> None:
        seen = read_columns(
            scope.conn,
            f"""SELECT s.photo_id, coalesce(s.vehicle_id, 0) AS vehicle_id,
                       ARRAY[x1, y1, x2, y2] AS box, p.name = ANY(%(evidence)s) AS is_evidence
                FROM {OWN_SIGHTINGS} s JOIN detection d ON d.id = s.detection_id
                JOIN photo p ON p.id = s.photo_id
                ORDER BY count(*) OVER (PARTITION BY s.vehicle_id) DESC, s.vehicle_id,
                         s.score * coalesce(s.visible_fraction, 1) * (y2 - y1) DESC, s.id""",
            scope.parameters | {"evidence": list(evidence)},
        )
        photo_ids, vehicle_ids = seen["photo_id"], seen["vehicle_id"]
        self._evidence = set(photo_ids[seen["is_evidence"]].tolist())
        chosen = choose_photos(photo_ids, vehicle_ids, self._evidence, most)
        self._shots = read_shots(scope.conn, chosen)
        if len(chosen) < (n_photos := len(np.unique(photo_ids))):
            say(
                f"The project carries {counted(len(chosen), 'picture')} of the {n_photos:,} photos "
                "that show vehicles. Raise --pictures for more."
            )
        names = {shot.id: picture_name(shot.name) for shot in self._shots}
        self._boxes: dict[int, _Boxes] = defaultdict(dict)
        self.of_vehicles: dict[int, str] = {}
        for row in np.flatnonzero(np.isin(photo_ids, list(names))):
            vehicle_id = int(vehicle_ids[row])
            self._boxes[photo_ids[row]][tuple(seen["box"][row])] = str(vehicle_id or "")
            if vehicle_id:
                self.of_vehicles.setdefault(vehicle_id, names[photo_ids[row]])

    def write(self, folder: Path) -> None:
        """Needs no connection. Keeps those that are up to date, and removes our others."""
        written = from_each(self._shots, lambda shot: self._write(folder, shot)).values()
        for path in set(folder.glob("*.jpg")) - set(written):
            if re.fullmatch(f"[0-9a-f]{{{NAME_LENGTH}}}", path.stem) and _mark_of(path):
                path.unlink()

    def _write(self, folder: Path, shot: Shot) -> Path:
        path, boxes = folder / picture_name(shot.name), self._boxes[shot.id]
        longest_px = _LONGEST_EVIDENCE_PX if shot.id in self._evidence else _LONGEST_PX
        inputs = shot.content_hash, shot.video_time_s, shot.people.tolist(), boxes, longest_px
        mark = _MARK + fingerprint(inputs).encode()
        if _mark_of(path) != mark:
            image = shot.pixels(longest_px)
            shares = {tuple(shot.as_shares(np.array(box))): text for box, text in boxes.items()}
            draw_boxes(image, shares, _BOX_COLOUR)
            with replacing(path) as draft:
                draft.write_bytes(as_jpeg(image, _QUALITY, mark))
        return path


def choose_photos(
    photo_ids: np.ndarray, vehicle_ids: np.ndarray, required: set[int], most: int
) -> set[int]:
    """A photo of each vehicle first, then others at even steps.

    The arrays have a row for each sighting, with the most wanted first.

    >>> photos, vehicles = np.array([3, 1, 2, 3, 4, 5]), np.array([7, 7, 7, 8, 8, 9])
    >>> sorted(choose_photos(photos, vehicles, {1}, 2))
    [1, 3, 5]
    """
    in_photo = defaultdict(set)
    for photo_id, vehicle_id in zip(photo_ids.tolist(), vehicle_ids.tolist(), strict=True):
        in_photo[photo_id].add(vehicle_id)
    chosen, most = set(required), most + len(required)
    shown = {vehicle_id for photo_id in chosen for vehicle_id in in_photo[photo_id]}
    for photo_id, vehicle_id in zip(photo_ids.tolist(), vehicle_ids.tolist(), strict=True):
        if vehicle_id not in shown and len(chosen) < most:
            chosen.add(photo_id)
            shown |= in_photo[photo_id]
    others = sorted(in_photo.keys() - chosen)
    steps = np.linspace(0, len(others), min(most - len(chosen), len(others)), endpoint=False)
    return chosen | {others[int(step)] for step in steps}


def _mark_of(path: Path) -> bytes | None:
    try:
        with Image.open(path) as image:
            comment = image.info.get("comment", b"")
    except OSError:
        return None
    return comment if comment.startswith(_MARK) else None
