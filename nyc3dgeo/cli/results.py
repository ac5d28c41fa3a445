"""`evaluate` and `export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
lazy import psycopg

from nyc3dgeo.api import Database
from nyc3dgeo.cli.options import Db, Format, FormatOption, MinScore
from nyc3dgeo.cli.printing import print_figures, print_rows
from nyc3dgeo.errors import InputError
from nyc3dgeo.wording import counted
lazy from nyc3dgeo.db.connection import open_database
lazy from nyc3dgeo.output.export import check_suffix, write_layer
lazy from nyc3dgeo.pipeline import evaluate as stage
lazy from nyc3dgeo.pipeline.evaluate import photos_of_split
lazy from nyc3dgeo.pipeline.freshness import warn_if_stale, warn_if_unmatched
lazy from nyc3dgeo.pipeline.labelling.export import export_labels
lazy from nyc3dgeo.pipeline.layers import refuse_to_overwrite_input
lazy from nyc3dgeo.progress import say

_LAYERS = (
    "sightings, footprints, vehicles, tracks, track_points, stops, photos, labels, roadbed, "
    "sidewalk, median, buildings, streets or zones."
)


class Protocol(StrEnum):
    standard = "standard"
    paper = "paper"


class Split(StrEnum):
    test = "test"
    train = "train"
    all = "all"


class DataSet(StrEnum):
    csv = "csv"
    coco = "coco"
    kitti = "kitti"


def evaluate(
    db: Db = None,
    ablation: Annotated[
        bool, typer.Option("--ablation", help="Compare the paper's cues, one by one and together.")
    ] = False,
    protocol: Annotated[
        Protocol,
        typer.Option(help="paper: every label, VOC's AP, errors at precision 0.9, the test split."),
    ] = Protocol.standard,
    split: Annotated[
        Split | None, typer.Option(help="The photos to measure on, where a data set divides them.")
    ] = None,
    style: FormatOption = Format.table,
) -> None:
    """Measure the sightings and the vehicles against the labels."""
    as_paper = protocol is Protocol.paper
    with open_database(db) as conn:
        among = _photos_to_measure(conn, split, as_paper)
        if ablation:
            results = stage.ablate(conn, among, as_paper)
            warn_if_stale(conn)
        else:
            results = {"value": stage.evaluate(conn, among, as_paper)}
            warn_if_unmatched(conn)
    if style is Format.table:
        print_figures(results)
    else:
        rows = [
            {**({"ranking": name} if ablation else {}), **each} for name, each in results.items()
        ]
        print_rows(list(rows[0]), rows, style)


def _photos_to_measure(
    conn: psycopg.Connection, split: Split | None, as_paper: bool
) -> list[int] | None:
    """None for all of them."""
    if split is Split.all or not (split or as_paper):
        return None
    name = (split or Split.test).value
    if photo_ids := photos_of_split(conn, name):
        say(f"Measuring on the {name} split: {counted(len(photo_ids), 'photo')}.")
    elif split:
        raise InputError(
            f"No photo in the database {conn.info.dbname} belongs to a {name} split, which "
            "`nyc3dgeo load nyc3dcars` gives. Leave --split out to measure on every labelled photo."
        )
    return photo_ids or None


def export(
    file: Annotated[Path, typer.Argument(help="Ends in .csv, .geojson, .gpkg or .parquet.")],
    layer: Annotated[str, typer.Option(metavar="NAME", help=_LAYERS)] = "sightings",
    min_score: MinScore = 0.5,
    data_set: Annotated[
        DataSet | None,
        typer.Option("--as", help="The labels of finished photos. kitti is a folder or a .zip."),
    ] = None,
    db: Db = None,
) -> None:
    """Write a layer as CSV, GeoJSON, GeoPackage or GeoParquet, or the labels as COCO or KITTI."""
    if not data_set:
        check_suffix(file)
    with open_database(db) as conn:
        refuse_to_overwrite_input(conn, file)
        if data_set:
            export_labels(conn, file, data_set)
            say(f"Wrote the labels of the photos that are done to {file}")
            return
    frame = Database(db).layer(layer, min_score=min_score)
    write_layer(file, layer, frame)
    say(f"Wrote {counted(len(frame), 'row')} of {layer} to {file}")
