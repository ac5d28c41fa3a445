"""Installs the functions and views in `sql/`. Each file defines the object that it is named for."""

import difflib
import hashlib
import re
from contextlib import suppress
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import psycopg

from nyc3dgeo.db.question import Question
from nyc3dgeo.errors import InputError

SCHEMA = "nyc3dgeo"

_PACKAGE = Path(__file__).parents[1]
# The wheel carries the folder inside the package; a checkout has it at the top.
SQL_FOLDER = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"


@cache
def fingerprint() -> str:
    files = sorted([*SQL_FOLDER.glob("*/*.sql"), *SQL_FOLDER.glob("migrations/versions/*.py")])
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def install(conn: psycopg.Connection) -> None:
    # Afresh, so that columns and arguments can change, unless a user's own view rests on ours.
    with suppress(psycopg.errors.DependentObjectsStillExist), conn.transaction():
        uninstall(conn)
    for folder in ("functions", "views"):
        for text in _in_dependency_order(folder).values():
            conn.execute(text)
    if srid := _srid(conn):
        conn.execute("\n".join(each.definitions(srid) for each in questions().values()))
    conn.execute("UPDATE settings SET sql_fingerprint = %s", [fingerprint()])


def uninstall(conn: psycopg.Connection) -> None:
    """Without CASCADE, so that it fails sooner than take a user's own view with it."""
    analyses = [each.sql_name for each in questions().values()]
    _drop_functions(conn, analyses)
    views = (f"{SCHEMA}.{name}" for name in (*analyses, *_in_dependency_order("views")))
    conn.execute(f"DROP VIEW IF EXISTS {', '.join(views)}")
    _drop_functions(conn, list(_in_dependency_order("functions")))


def _drop_functions(conn: psycopg.Connection, names: list[str]) -> None:
    """Whatever arguments an earlier version gave them."""
    ((signatures,),) = conn.execute(
        """SELECT string_agg(oid::regprocedure::text, ', ') FROM pg_proc
           WHERE pronamespace = %s::regnamespace AND proname = ANY(%s)""",
        [SCHEMA, names],
    )
    if signatures:
        conn.execute(f"DROP FUNCTION {signatures}")


@cache
def questions() -> dict[str, Question]:
    return {file.stem: Question.of(file) for file in sorted(SQL_FOLDER.glob("analysis/*.sql"))}


def question_named(name: str) -> Question:
    key = name.lower().removesuffix(".sql").replace("_", "-")
    if key not in questions():
        guess = difflib.get_close_matches(key, questions(), n=1)
        remedy = f"Did you mean {guess[0]}? " if guess else ""
        raise InputError(f"There is no query {name!r}. {remedy}They are {', '.join(questions())}.")
    return questions()[key]


def _srid(conn: psycopg.Connection) -> int | None:
    return conn.execute("SELECT srid FROM settings").fetchall()[0][0]


def _in_dependency_order(folder: str) -> dict[str, str]:
    texts = {f.stem: f.read_text("utf-8") for f in sorted((SQL_FOLDER / folder).glob("*.sql"))}
    uses = {}
    for name, text in texts.items():
        code = re.sub(r"--.*|'[^']*'", "", text)
        uses[name] = sorted(set(re.findall(r"\w+", code)) & texts.keys() - {name})
    return {name: texts[name] for name in TopologicalSorter(uses).static_order()}
