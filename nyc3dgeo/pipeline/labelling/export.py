"""Writes the labels of the photos that are done as our CSV, as COCO or as KITTI."""

import zipfile
from pathlib import Path

import psycopg

from nyc3dgeo.errors import InputError
from nyc3dgeo.output.export import write_layer
from nyc3dgeo.output.files import replacing
from nyc3dgeo.pipeline.labelling.data_sets import coco, finished, kitti
from nyc3dgeo.pipeline.layers import read_layer


def export_labels(conn: psycopg.Connection, path: Path, style: str) -> None:
    if style == "csv":
        write_layer(path, "labels", read_layer(conn, "labels", photo_ids=finished(conn)))
    elif style == "coco":
        if path.suffix.lower() != ".json":
            raise InputError(f"{path} is no name for COCO's file. End it in .json.")
        with replacing(path) as draft:
            draft.write_text(coco(conn), encoding="utf-8")
    elif path.suffix.lower() == ".zip":
        with replacing(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in kitti(conn):
                archive.writestr(name, text)
    elif path.exists() and not (path.is_dir() and not any(path.iterdir())):
        raise InputError(f"{path} exists, so it is kept. Name a new folder, or a .zip.")
    else:
        with replacing(path) as draft:
            for name, text in kitti(conn):
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_text(text, encoding="utf-8")
