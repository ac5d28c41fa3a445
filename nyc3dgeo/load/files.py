"""What every reader needs: a file that exists, its text and its fingerprint."""

import hashlib
from pathlib import Path

import charset_normalizer

from nyc3dgeo.errors import InputError


def require(path: Path, named_in: Path | None = None) -> None:
    if not path.exists():
        where = f" in {named_in}" if named_in else ""
        raise InputError(f"{path} does not exist. Check the path{where}.")


def read_text(path: Path) -> str:
    require(path)
    # A sample of one byte turns off the guess at language, which can prefer cp1252 to valid UTF-8.
    decoded = charset_normalizer.from_path(
        path, steps=1, chunk_size=1, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0
    ).best()
    if decoded is None:
        raise InputError(f"{path} is not text. Save it as UTF-8 text.")
    return str(decoded)


def content_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def dataset_hash(path: Path) -> str:
    """Covers a folder's files, or a file with its sidecars such as `.prj` and `.dbf`."""
    require(path)
    if path.is_dir():
        members = [file for file in path.rglob("*") if file.is_file()]
    else:
        sidecars = (".dbf", ".prj", ".cpg", ".tfw", f"{path.suffix}.aux.xml")
        members = [path, *filter(Path.is_file, map(path.with_suffix, sidecars))]
    return hashlib.sha256("".join(map(content_hash, sorted(members))).encode()).hexdigest()
