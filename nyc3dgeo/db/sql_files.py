"""Installs the functions and views in `sql/`. Each file defines the object that it is named for."""

import hashlib
import re
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import psycopg

_PACKAGE = Path(__file__).parents[1]
# The wheel carries the folder inside the package; a checkout has it at the top.
SQL_FOLDER = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"


@cache
def fingerprint() -> str:
    files = sorted([*SQL_FOLDER.glob("*/*.sql"), *SQL_FOLDER.glob("migrations/versions/*.py")])
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def install(conn: psycopg.Connection) -> None:
    for folder in ("functions", "views"):
        for text in _in_dependency_order(folder).values():
            conn.execute(text)
    conn.execute("UPDATE settings SET sql_fingerprint = %s", [fingerprint()])


def uninstall(conn: psycopg.Connection) -> None:
    """Without CASCADE, so that it fails sooner than take a user's own view with it."""
    conn.execute(f"DROP VIEW {', '.join(_in_dependency_order('views'))}")
    conn.execute(f"DROP FUNCTION {', '.join(_in_dependency_order('functions'))}")


def _in_dependency_order(folder: str) -> dict[str, str]:
    texts = {f.stem: f.read_text("utf-8") for f in sorted((SQL_FOLDER / folder).glob("*.sql"))}
    uses = {}
    for name, text in texts.items():
        code = re.sub(r"--.*|'[^']*'", "", text)
        uses[name] = sorted(set(re.findall(r"\w+", code)) & texts.keys() - {name})
    return {name: texts[name] for name in TopologicalSorter(uses).static_order()}
