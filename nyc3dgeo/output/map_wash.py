"""A camera's view of the map, as a translucent sheet to lay over its photos."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nyc3dgeo.output.pen import USUAL_PX, Colour, borders, draw_line, text_px, write, write_legend
from nyc3dgeo.overlay.classes import CLASSES, PALETTE, code
from nyc3dgeo.overlay.view import MapView, horizon

_HORIZON, _COUNT_LINE = (255, 110, 110), (255, 235, 0)
_FILL, _EDGE = 0.3, 1.0  # opacities


@dataclass(frozen=True, eq=False)
class Wash:
    colour: NDArray  # (H, W, 3), already scaled by its opacity
    clear: NDArray  # (H, W, 3): 255 less the opacity
    legend: dict[str, Colour]
    names: list[tuple[str, tuple[float, float], Colour]]

    def over(self, image: NDArray) -> Image.Image:
        return Image.fromarray(cv2.add(cv2.multiply(image, self.clear, scale=1 / 255), self.colour))

    def write_on(self, picture: Image.Image) -> None:
        size_px = text_px(picture)
        for name, (x, y), colour in self.names:
            write(picture, (x - 0.25 * size_px * len(name), y - size_px / 2), name, colour, size_px)
        write_legend(picture, self.legend, size_px)


def wash_of(view: MapView, with_horizon: bool) -> Wash:
    width_px = max(round(max(view.classes.shape) / USUAL_PX), 1)
    sheet = _surfaces(view, width_px)
    shows = np.bincount(view.classes[::2, ::2].ravel(), minlength=len(PALETTE)) > 0
    legend = {
        each.name: _text_colour(each.name)
        for each in CLASSES.values()
        if each.is_tinted and shows[each.code]
    }
    names = _area_names(view)
    lines = [(each.kind, each.name, pixels, _COUNT_LINE) for each, pixels in view.lines]
    if with_horizon:
        lines.append(("horizon", None, horizon(view.camera), _HORIZON))
    for kind, name, pixels, colour in lines:
        draw_line(sheet, pixels, (*colour, 255), width_px + 1)
        inside = pixels[((pixels >= 0) & (pixels < view.classes.shape[::-1])).all(axis=1)]
        if len(inside):
            legend[kind] = colour
            names += [(name, tuple(inside[len(inside) // 2]), colour)] if name else []
    clear = cv2.cvtColor(255 - cv2.extractChannel(sheet, 3), cv2.COLOR_GRAY2RGB)
    return Wash(cv2.cvtColor(sheet, cv2.COLOR_RGBA2RGB), clear, legend, names)


def _surfaces(view: MapView, width_px: int) -> NDArray:
    """(H, W, 4), with the colours scaled by the opacity."""
    # One row for each class, then for each light on a building; then all again for their edges.
    colours = np.zeros((512, 4))
    for each in CLASSES.values():
        colours[each.code] = (*each.colour, 255) if each.is_tinted else 0
    colours[256:] = colours[code("building")]
    edges = colours * _EDGE
    colours[256:, :3] *= np.linspace(0.25, 1, 256)[:, None]
    rows = np.vstack([colours * _FILL, edges]).astype(np.uint8).view(np.uint32).ravel()

    row = np.where(view.facet > 0, view.light + np.uint16(256), view.classes)
    row += borders(np.where(view.facet > 0, -view.facet - 1, view.area), width_px + 1) * np.uint16(
        512
    )
    sheet = rows.take(row).view(np.uint8).reshape(*row.shape, 4)
    return cv2.GaussianBlur(sheet, (3, 3), 0.6)


def _text_colour(kind: str) -> Colour:
    """Paler than the area, to be read against its black outline."""
    red, green, blue = (round(89 + 0.65 * each) for each in CLASSES[kind].colour)
    return red, green, blue


def _area_names(view: MapView) -> list[tuple[str, tuple[float, float], Colour]]:
    """Each at the pixel nearest to the middle of what shows of its area."""
    step = max(max(view.area.shape) // 400, 1)
    coarse, names = view.area[::step, ::step], []
    for index in np.unique(coarse[coarse >= 0]):
        if name := view.areas[index].name:
            pixels = np.argwhere(coarse == index)[:, ::-1] * step
            middle = pixels[np.abs(pixels - pixels.mean(axis=0)).sum(axis=1).argmin()]
            names.append((name, tuple(middle), _text_colour(view.areas[index].kind)))
    return names
