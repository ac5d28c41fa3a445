"""Makes each kind of image of a photo, drawing a camera's map once for all its photos in a row."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import psycopg
import shapely
from numpy.typing import NDArray
from PIL import Image

from nyc3dgeo.errors import InputError
from nyc3dgeo.output.images import indexed
from nyc3dgeo.output.map_wash import Wash, wash_of
from nyc3dgeo.output.overlay import draw_shapes, supersampled
from nyc3dgeo.overlay.choices import Kind, Layer
from nyc3dgeo.overlay.classes import PALETTE
from nyc3dgeo.overlay.occlusion import STATE_PALETTE, Occlusion
from nyc3dgeo.overlay.view import MapView
from nyc3dgeo.pipeline.drawing.shots import Shot
from nyc3dgeo.pipeline.drawing.surroundings import Surroundings
from nyc3dgeo.progress import warn

Size = tuple[int, int]


@dataclass(frozen=True, eq=False)
class _Backdrop:
    camera_id: int
    view: MapView
    with_horizon: bool

    @cached_property
    def wash(self) -> Wash:
        return wash_of(self.view, self.with_horizon)

    @cached_property
    def fine_limit_m(self) -> NDArray:
        return supersampled(self.view.limit_m)


class Painter:
    def __init__(self, conn: psycopg.Connection, layers: Collection[Layer]) -> None:
        self._layers, self.n_drawn = layers, 0
        self.skipped: list[str] = []
        self._surroundings = Surroundings(conn, layers)
        self._backdrops: dict[int, _Backdrop] = {}

    def paint(
        self, shot: Shot, kinds: Sequence[Kind], pane: int = 0, within: Size | None = None
    ) -> list[Image.Image | dict]:
        """In the order of `destinations.ENDINGS`; nothing if the photo cannot be read.

        Images have the photo's size, or fill the size `within`. Each pane keeps its last map.
        """
        width, height = shot.camera.lens.width_px, shot.camera.lens.height_px
        scale = min(within[0] / width, within[1] / height) if within else 1
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        contents: list[Image.Image | dict] = []
        if Kind.picture in kinds:
            try:
                contents.append(self._picture(shot, pane, size))
            except InputError as error:
                self.skipped.append(str(error))
                return []
        if set(kinds) - {Kind.picture}:
            contents += _codes(shot, self._backdrop(shot, pane, size).view, kinds)
        self.n_drawn += 1
        return contents

    def conclude(self) -> None:
        """Fails if no photo could be drawn."""
        if self.skipped and not self.n_drawn:
            raise InputError(self.skipped[0])
        if Layer.roadbed in self._layers and not self._surroundings.has_met_a_map:
            warn("No map lies around these cameras. Add one with `load osm` or `load roadbed`.")

    def _picture(self, shot: Shot, pane: int, size: Size) -> Image.Image:
        image = shot.pixels(size[0] / shot.camera.lens.width_px)
        if image.shape[1::-1] != size:
            method = cv2.INTER_AREA if image.shape[1] > size[0] else cv2.INTER_CUBIC
            image = cv2.resize(image, size, interpolation=method)
        backdrop = self._backdrop(shot, pane, size)
        picture = backdrop.wash.over(image)
        if shot.vehicles:
            draw_shapes(picture, shot.camera, shot.vehicles, backdrop.fine_limit_m, image)
        backdrop.wash.write_on(picture)
        return picture

    def _backdrop(self, shot: Shot, pane: int, size: Size) -> _Backdrop:
        kept = self._backdrops.pop(pane, None)
        if kept is None or kept.camera_id != shot.camera_id:
            del kept  # a large photo's map takes much memory
            scale = size[0] / shot.camera.lens.width_px
            mask = shapely.transform(shot.mask, lambda pixels: pixels * scale)
            camera = shot.map_camera.resized(*size)
            view = self._surroundings.view(camera, shot.ground_m, shot.on_raster, mask)
            kept = _Backdrop(shot.camera_id, view, Layer.horizon in self._layers)
        return self._backdrops.setdefault(pane, kept)


def _codes(shot: Shot, view: MapView, kinds: Sequence[Kind]) -> Iterator[Image.Image | dict]:
    found = Occlusion(view, shot.camera.resized(*view.classes.shape[::-1]), shot.vehicles)
    if Kind.labels in kinds:
        yield indexed(found.labels, PALETTE)
    if Kind.occlusion in kinds:
        yield indexed(found.states, STATE_PALETTE)
        yield from map(Image.fromarray, (found.front, found.hidden))
        rows = enumerate(zip(shot.sightings, found.areas_px(), strict=True), 1)
        vehicles = [{"number": number, **facts, **areas} for number, (facts, areas) in rows]
        yield {"photo": shot.name, "vehicles": vehicles}
