"""`query`."""

from pathlib import Path
from typing import Annotated

import typer

from nyc3dgeo.api import Database
from nyc3dgeo.cli.options import Db, Format, FormatOption
from nyc3dgeo.cli.printing import print_rows
from nyc3dgeo.errors import InputError
from nyc3dgeo.wording import counted
lazy from nyc3dgeo.db.sql_files import question_named, questions
lazy from nyc3dgeo.output.export import check_suffix, write_layer
lazy from nyc3dgeo.pipeline.layers import refuse_to_overwrite_input
lazy from nyc3dgeo.progress import say

_NOT_IN_TABLES = ("id", "interval_end", "sighting_id", "lon", "lat")


def query(
    name: Annotated[str | None, typer.Argument(help="Without it, the queries are listed.")] = None,
    since: Annotated[
        str | None,
        typer.Option("--since", "--from", metavar="TIME", help="Local: '2025-06-17 15:30'."),
    ] = None,
    until: Annotated[
        str | None,
        typer.Option("--until", "--to", metavar="TIME", help="The first moment that is left out."),
    ] = None,
    area: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|W,S,E,N|FILE", help="A street or a zone, bounds in degrees, or polygons."
        ),
    ] = None,
    every: Annotated[
        str | None,
        typer.Option(
            "--every", "--interval", metavar="INTERVAL", help="15min, 1h, 1d, 1week, or all."
        ),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A threshold; --sql shows them."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write .csv, .geojson, .gpkg or .parquet instead."),
    ] = None,
    show_sql: Annotated[
        bool, typer.Option("--sql", help="Print the query's commented SQL instead.")
    ] = False,
    style: FormatOption = Format.table,
    db: Db = None,
) -> None:
    """Answer a traffic question: counts, speeds, occupancy, offences and more."""
    if name is None:
        rows = [{"query": each.name, "answers": each.summary} for each in questions().values()]
        print_rows(["query", "answers"], rows, style)
        return
    question = question_named(name)
    if show_sql:
        print(question.text, end="")
        return
    thresholds = _thresholds(settings or [])
    database = Database(db)
    if out:
        check_suffix(out)
        with database.connect() as conn:
            refuse_to_overwrite_input(conn, out)
        frame = database.query(name, since, until, area, every, **thresholds)
        write_layer(out, question.sql_name, frame)
        say(f"Wrote {counted(len(frame), 'row')} of {question.name} to {out}")
    else:
        columns, answer = database.rows(name, since, until, area, every, **thresholds)
        shown = _worth_showing(columns, answer) if style is Format.table else columns
        print_rows(shown, answer, style)


def _thresholds(settings: list[str]) -> dict[str, object]:
    pairs = [each.partition("=") for each in settings]
    for name, equals, _ in pairs:
        if not equals or name.strip() in ("name", "since", "until", "area", "every", "self"):
            raise InputError(f"--set has {name!r}. Give THRESHOLD=VALUE, such as min_s=30.")
    return {name.strip().replace("-", "_"): value for name, _, value in pairs}


def _worth_showing(columns: list[str], rows: list[dict[str, object]]) -> list[str]:
    return [
        name
        for name in columns
        if name not in _NOT_IN_TABLES
        and (not rows or any(row[name] not in (None, "") for row in rows))
    ]
