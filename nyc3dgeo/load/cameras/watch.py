"""Keeps watch on a fixed camera: follows it when it turns, and knows when its view is lost."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nyc3dgeo.errors import InputError
from nyc3dgeo.geometry.camera import Camera, Lens
from nyc3dgeo.load.photos import PhotoFile, read_pixels
from nyc3dgeo.load.video_times import frame_in_name
from nyc3dgeo.register.views import LONGEST_SIDE_PX, View, change_between

# In other light than this, a view that is not recognised proves nothing.
_LIKE_LIGHT = 1.3


@dataclass(frozen=True, eq=False)
class _Known:
    view: View
    turn: NDArray  # from the camera as it was solved


class Watch:
    """Takes one camera's frames, best in the order of time."""

    def __init__(self, lens: Lens, solved_on: Path | None) -> None:
        """The pose is that of the picture that it was `solved_on`, or else of the first frame."""
        self._lens = lens
        self._known: dict[str, _Known] = {}
        self._is_proven = self._is_lost = False
        if solved_on:
            file, time_s = frame_in_name(solved_on.as_posix())
            with suppress(InputError):  # a CSV travels without the picture
                if (view := View.of(read_pixels(Path(file), 1, time_s), lens)).is_telling:
                    self._begin(view)
                    self._is_proven = True

    def follow(self, frame: PhotoFile, camera: Camera) -> tuple[Camera, float]:
        """The frame's own camera, and how far its view has shifted: infinitely if it is lost."""
        turn = self._turn_of(frame)
        if turn is None:
            return camera, np.inf
        if (turn == np.eye(3)).all():
            return camera, 0.0
        return replace(camera, cam_from_world=turn @ camera.cam_from_world), self._shift_px(turn)

    def _turn_of(self, frame: PhotoFile) -> NDArray | None:
        """From the camera as it was solved. None if this is not its view any more."""
        scale = LONGEST_SIDE_PX / max(frame.width_px, frame.height_px)
        view = View.of(read_pixels(frame.path, scale, frame.video_time_s), self._lens)
        if not self._known:
            if view.is_telling:
                self._begin(view)
            return np.eye(3)
        if not view.is_telling:  # blank, so it must not pass for an empty street
            return None if self._is_proven else self._known["settled"].turn
        is_same_street = False
        # Each stands in where the one before fails: after a return, and as the light changes.
        for known in dict.fromkeys(self._known[key] for key in ("settled", "solved", "latest")):
            change = change_between(known.view, view)
            if change.turn is not None:
                turn = known.turn if change.is_still else change.turn @ known.turn
                return self._recognise(view, turn)
            is_same_street |= change.is_same_street
        latest = self._known["latest"]
        brighter = (view.grey.mean() + 1) / (latest.view.grey.mean() + 1)
        should_be_known = self._is_proven and 1 / _LIKE_LIGHT < brighter < _LIKE_LIGHT
        self._is_lost |= is_same_street or should_be_known
        if self._is_lost:
            return None
        self._known["latest"] = replace(latest, view=view)
        return latest.turn

    def _shift_px(self, turn: NDArray) -> float:
        """How far a turn moves the view, on average."""
        lens = self._lens
        pixels = np.array([(1, 1), (3, 1), (1, 3), (3, 3)]) / 4 * (lens.width_px, lens.height_px)
        rays = Camera(lens, np.zeros(3), np.eye(3)).rays(pixels)
        return float(np.linalg.norm(rays @ turn.T - rays, axis=1).mean() * lens.focal_x_px)

    def _begin(self, view: View) -> None:
        self._known = dict.fromkeys(("solved", "settled", "latest"), _Known(view, np.eye(3)))

    def _recognise(self, view: View, turn: NDArray) -> NDArray:
        self._is_proven, self._is_lost = True, False
        solved, settled = self._known["solved"], self._known["settled"]
        if turn is not settled.turn:
            # Measured from the start where it can be, so that errors do not add up.
            direct = change_between(solved.view, view)
            turn = turn if direct.turn is None else direct.turn
            self._known["settled"] = solved if direct.is_still else _Known(view, turn)
        self._known["latest"] = _Known(view, self._known["settled"].turn)
        return self._known["settled"].turn
