"""A photo's sheet, the shapes to label with, and all the labels as figures or files."""

import tempfile
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
from fastapi import APIRouter, Response

from nyc3dgeo.pipeline.labelling.export import export_labels
from nyc3dgeo.pipeline.labelling.progress import count_photos, histograms
from nyc3dgeo.pipeline.labelling.reading import read_sheet, read_suggestions, read_visible_fractions
from nyc3dgeo.pipeline.labelling.saving import save_sheet
from nyc3dgeo.pipeline.labelling.sheet import Sheet, Strict, Text
from nyc3dgeo.shapes.catalogue import all_shapes
from nyc3dgeo.shapes.parts import PART_KINDS
from nyc3dgeo.web.context import Conn, View, plain

router = APIRouter()


class Save(Strict):
    sheet: Sheet
    base: Text
    editor: Text


@router.get("/photos/{photo_id}/sheet")
def sheet(conn: Conn, view: View) -> dict[str, Any]:
    found = read_sheet(conn, view)
    return {
        "sheet": found,
        "version": found.version,
        "suggestions": read_suggestions(conn, view),
        "hidden": read_visible_fractions(conn, int(view.photo["id"])),
    }


@router.put("/photos/{photo_id}/sheet")
def save(conn: Conn, view: View, asked: Save) -> dict[str, Any]:
    version = save_sheet(conn, view, asked.sheet, asked.base, asked.editor)
    return {"version": version, "hidden": read_visible_fractions(conn, int(view.photo["id"]))}


@router.get("/shapes")
@cache
def shapes() -> list[dict[str, Any]]:
    """A page draws the lines between a shape's surfaces: paint, glass, lamps and wheels."""
    surfaces = np.unique(np.where(PART_KINDS == "trim", "paint", PART_KINDS), return_inverse=True)
    return [
        {
            "name": each.name,
            "type": each.type,
            "size": each.size_m.tolist(),
            "vertices": plain(each.vertices.ravel()),
            "outline": plain(each.outline.ravel()),
            "faces": each.faces.ravel().tolist(),
            "surfaces": surfaces[1][each.face_parts].tolist(),
        }
        for each in all_shapes()
    ]


@router.get("/statistics")
def statistics(conn: Conn) -> dict[str, Any]:
    return {"photos": count_photos(conn), "histograms": histograms(conn)}


@router.get("/export/{name}")
def export(conn: Conn, name: Literal["labels.csv", "coco.json", "kitti.zip"]) -> Response:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / name
        export_labels(conn, path, {"labels": "csv"}.get(path.stem, path.stem))
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(path.read_bytes(), headers=headers, media_type="application/octet-stream")
