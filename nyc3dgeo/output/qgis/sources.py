"""Where QGIS finds each table."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    provider: str
    uri: str


def in_geopackage(file_name: str, table: str) -> Source:
    return Source("ogr", f"./{file_name}|layername={table}")


def in_postgis(
    login: Mapping[str, str], query: str, key: str, geometry: str, kind: str, srid: int
) -> Source:
    """With the key, type and CRS given, QGIS runs no query just to learn them."""
    settings = {**login, "key": key, "estimatedmetadata": "true", "checkPrimaryKeyUnicity": "0"}
    pairs = " ".join(f"{name}={_quoted(value, "'")}" for name, value in settings.items())
    table = _quoted(f"({query})", '"')
    return Source("postgres", f"{pairs} srid={srid} type={kind} table={table} ({geometry})")


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, f"\\{mark}") + mark
