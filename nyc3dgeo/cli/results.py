"""`evaluate` and `export`."""

from pathlib import Path
from typing import Annotated

import typer

from nyc3dgeo.cli.options import Db, Format, FormatOption, MinScore
from nyc3dgeo.cli.printing import print_figures, print_rows

_LAYERS = "sightings, footprints, photos, labels, roadbed, sidewalk, median, buildings or streets."


def evaluate(
    db: Db = None,
    ablation: Annotated[
        bool, typer.Option("--ablation", help="Compare the paper's cues, one by one and together.")
    ] = False,
    style: FormatOption = Format.table,
) -> None:
    """Measure the sightings against the labels."""
    from nyc3dgeo.db.connection import open_database
    from nyc3dgeo.pipeline import evaluate as stage

    with open_database(db) as conn:
        results = stage.ablate(conn) if ablation else {"value": stage.evaluate(conn)}
    if style is Format.table:
        print_figures(results)
    else:
        rows = [
            {**({"ranking": name} if ablation else {}), **each} for name, each in results.items()
        ]
        print_rows(list(rows[0]), rows, style)


def export(
    file: Annotated[Path, typer.Argument(help="Ends in .csv, .geojson, .gpkg or .parquet.")],
    layer: Annotated[str, typer.Option(metavar="NAME", help=_LAYERS)] = "sightings",
    min_score: MinScore = 0.5,
    db: Db = None,
) -> None:
    """Write a layer as CSV, GeoJSON, GeoPackage or GeoParquet."""
    from nyc3dgeo.db.connection import open_database
    from nyc3dgeo.output.export import check_suffix, write_layer
    from nyc3dgeo.pipeline.layers import read_layer, refuse_to_overwrite_input
    from nyc3dgeo.progress import say

    check_suffix(file)
    with open_database(db) as conn:
        refuse_to_overwrite_input(conn, file)
        frame = read_layer(conn, layer, min_score)
    write_layer(file, layer, frame)
    say(f"Wrote {len(frame):,} rows of {layer} to {file}")
