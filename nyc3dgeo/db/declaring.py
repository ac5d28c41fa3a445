"""Shorthand for declaring the tables."""

from typing import Any

from geoalchemy2 import Geometry
from sqlalchemy import BigInteger, Column, DateTime, Double, ForeignKey, Identity, MetaData, Table

metadata = MetaData(
    naming_convention={
        "ix": "%(table_name)s_%(column_0_N_name)s_idx",
        "uq": "%(table_name)s_%(column_0_N_name)s_key",
        "fk": "%(table_name)s_%(column_0_name)s_fkey",
    }
)

INSTANT = DateTime(timezone=True)


def table(name: str, *items: Any) -> Table:
    key = Column("id", BigInteger, Identity(), primary_key=True)
    return Table(name, metadata, key, *items)


def required(name: str, kind: Any, **options: Any) -> Column:
    return Column(name, kind, nullable=False, **options)


def numbers(*names: str, nullable: bool = False) -> list[Column]:
    return [Column(name, Double, nullable=nullable) for name in names]


def geometry(name: str, kind: str, *, nullable: bool = False, index: bool = True) -> Column:
    return Column(name, Geometry(kind, spatial_index=index, nullable=nullable), nullable=nullable)


def link(to: str, on_delete: str, *, nullable: bool = False, prefix: str = "") -> Column:
    key = ForeignKey(f"{to}.id", ondelete=on_delete)
    return Column(f"{prefix}{to}_id", BigInteger, key, nullable=nullable, index=True)
