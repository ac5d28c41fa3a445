"""The pictures of `compare --explain`."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont, ImageOps

from nyc3dgeo.match.edges import ImageEdges, part_tones
from nyc3dgeo.match.glimpse import Glimpse
from nyc3dgeo.match.matcher import View, Views, nearest_pairs
from nyc3dgeo.match.rendering import Transfer
from nyc3dgeo.output.files import replacing
from nyc3dgeo.progress import track

_BEST_SHOWN = 5
_TILE_PX, _CAPTION_PX = (240, 170), 22
_PAPER, _INK, _IMAGE_EDGE, _SHAPE_EDGE = (24, 26, 30), (235, 235, 235), (255, 70, 60), (60, 255, 90)
_CELL_PX, _NAME_PX, _LONGEST_NAME, _MOST_MATRIX_PX = 44, 170, 22, 2200
_FONT_PX = 13


def write_explanation(
    folder: Path,
    queries: Mapping[str, Views],
    gallery: Mapping[str, Views],
    scores: NDArray,
    glimpses: Mapping[View, Glimpse],
) -> None:
    """`similarity.png`, and for each query a sheet with a row for each of its best matches."""
    _save(_matrix(list(queries), list(gallery), scores), folder / "similarity.png")
    others = list(gallery.items())
    for index, (name, views) in enumerate(track(queries.items(), "Drawing", len(queries))):
        rows = []
        for best in np.argsort(-scores[index], kind="stable")[:_BEST_SHOWN]:
            other_name, other_views = others[best]
            for target, reference in nearest_pairs(views, other_views)[:1]:
                title = f"{scores[index, best]:.3f}  {_short(other_name)}"
                rows.append(_steps(title, target, reference, glimpses))
        if rows:
            stem = re.sub(r"[^\w-]+", "-", name)[:60]
            _save(_sheet(rows), folder / f"query-{index + 1}-{stem}.png")


def _steps(
    title: str, target: View, reference: View, glimpses: Mapping[View, Glimpse]
) -> list[tuple[str, NDArray]]:
    transfer = Transfer.of(reference.surface, target.picture)
    return [
        (title, glimpses[reference].image),
        (f"fitted {reference.pose.shape.name}", _fitted(reference, glimpses[reference])),
        ("local rendering", transfer.local),
        ("quality", (transfer.quality * 255).astype(np.uint8)),
        ("global rendering", transfer.by_part),
        ("fused", transfer.fused()),
        ("query", target.picture.image),
        (f"fitted {target.pose.shape.name}", _fitted(target, glimpses[target])),
    ]


def _fitted(view: View, glimpse: Glimpse) -> NDArray:
    """The image's edges in red, and those of the shape's parts in green."""
    image = glimpse.image // 2
    image[ImageEdges.of(glimpse.image, glimpse.is_clear).is_edge] = _IMAGE_EDGE
    tones = part_tones(view.pose, view.pose.drawn(glimpse.is_clear.shape))
    image[cv2.morphologyEx(tones, cv2.MORPH_GRADIENT, np.ones((2, 2))) > 0] = _SHAPE_EDGE
    return image


def _sheet(rows: Sequence[Sequence[tuple[str, NDArray]]]) -> Image.Image:
    width_px, height_px = _TILE_PX[0] + 8, _TILE_PX[1] + _CAPTION_PX + 8
    sheet = Image.new("RGB", (width_px * len(rows[0]), height_px * len(rows)), _PAPER)
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(_FONT_PX)
    for down, row in enumerate(rows):
        for across, (caption, pixels) in enumerate(row):
            left, top = across * width_px + 4, down * height_px + 4
            draw.text((left, top + 2), caption, _INK, font)
            sheet.paste(
                ImageOps.contain(Image.fromarray(pixels), _TILE_PX), (left, top + _CAPTION_PX)
            )
    return sheet


def _matrix(queries: Sequence[str], gallery: Sequence[str], scores: NDArray) -> Image.Image:
    """Brighter for a higher score. Names and numbers are written where they have room."""
    cell_px = int(np.clip(_MOST_MATRIX_PX // max(scores.shape), 1, _CELL_PX))
    levels = (scores * 255).round().astype(np.uint8).repeat(cell_px, 0).repeat(cell_px, 1)
    cells = cv2.applyColorMap(levels, cv2.COLORMAP_VIRIDIS)[..., ::-1]
    sheet = Image.new("RGB", (_NAME_PX + cells.shape[1], _NAME_PX + cells.shape[0]), _PAPER)
    sheet.paste(Image.fromarray(cells), (_NAME_PX, _NAME_PX))
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(_FONT_PX)
    draw.multiline_text((8, 8), "Rows: queries\nColumns: gallery", _INK, font)
    if cell_px > _FONT_PX:
        sheet.paste(_names(queries, cell_px), (0, _NAME_PX))
        sheet.paste(_names(gallery, cell_px).rotate(90, expand=True), (_NAME_PX, 0))
    if cell_px == _CELL_PX:
        for (row, column), score in np.ndenumerate(scores):
            middle = (_NAME_PX + (column + 0.5) * cell_px, _NAME_PX + (row + 0.5) * cell_px)
            draw.text(middle, f"{score:.2f}", _PAPER if score > 0.6 else _INK, font, anchor="mm")
    return sheet


def _names(names: Sequence[str], cell_px: int) -> Image.Image:
    strip = Image.new("RGB", (_NAME_PX, cell_px * len(names)), _PAPER)
    draw, font = ImageDraw.Draw(strip), ImageFont.load_default(_FONT_PX)
    for index, name in enumerate(names):
        draw.text((6, (index + 0.5) * cell_px), _short(name), _INK, font, anchor="lm")
    return strip


def _short(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :]


def _save(picture: Image.Image, path: Path) -> None:
    with replacing(path) as draft:
        picture.save(draft)
