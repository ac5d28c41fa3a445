"""The features of one theme from any vector download, a batch at a time."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely
from numpy.typing import NDArray

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.maps.bbox import nothing_within, outline_in
from nyc3dgeo.load.maps.datasets import (
    PARQUET_SUFFIXES,
    TEXT_SUFFIXES,
    VECTOR_SUFFIXES,
    Dataset,
    datasets_in,
)
from nyc3dgeo.load.maps.features import Features, keep_dimension
from nyc3dgeo.load.maps.geoparquet import read_geoparquet
from nyc3dgeo.load.maps.ogr import list_layers, read_ogr
from nyc3dgeo.load.maps.options import Bounds, VectorSource
from nyc3dgeo.load.maps.planimetrics import (
    BUILDINGS,
    CODE,
    ROOF_HEIGHT,
    SUB_CODE,
    THEME_BY_CODE,
    Theme,
)
from nyc3dgeo.load.maps.socrata import is_socrata, read_socrata
from nyc3dgeo.load.table import column_key
from nyc3dgeo.progress import warn

_SHAPES = ("points", "lines", "polygons")
_TYPE_WORDS = (("Point",), ("Line", "Curve"), ("Polygon", "Surface"))
_PORTAL_PAGE = 1000


def read_features(source: VectorSource, theme: Theme) -> Iterator[Features]:
    """Valid multi-geometries of the theme's dimension. Only points keep their Z."""
    dataset, layer = _choose_layer(source, theme)
    is_text = dataset.suffix in TEXT_SUFFIXES
    n_rows = n_within = n_kept = 0
    for features in _batches(dataset, layer, source.crs, None if is_text else source.bbox):
        n_rows += len(features.geometries)
        if source.bbox:
            outline = outline_in(source.bbox, features.crs)
            shapely.prepare(outline)
            features = features.where(shapely.intersects(outline, features.geometries))
        n_within += len(features.geometries)
        features = _of_theme(features, theme)
        n_kept += len(features.geometries)
        if len(features.geometries):
            yield features

    if not n_kept:
        first = next(_batches(dataset, layer, source.crs, None), None)
        raise _why_empty(source, theme, first, n_within)
    if n_kept < n_within:
        warn(
            f"{dataset}: left out {n_within - n_kept:,} of {n_within:,} features, "
            f"for lack of {_SHAPES[theme.dimension]} or for the feature code of another layer."
        )
    if is_text and n_rows == _PORTAL_PAGE:
        warn(
            f"{dataset} has exactly 1,000 rows, one page of the portal's API, so it is probably "
            "incomplete. Download it with Export, or add $limit=2000000 to the address."
        )


def read_every_layer(
    path: Path, only: str | None = None, crs: str | None = None
) -> Iterator[tuple[str, Features]]:
    """Features of any shape, as they are stored, with the name of their layer."""
    layers = [
        (dataset, name)
        for dataset in datasets_in(path, VECTOR_SUFFIXES)
        for name, _ in list_layers(dataset)
    ]
    chosen = [each for each in layers if (only or each[1]).lower() == each[1].lower()]
    if not chosen:
        names = ", ".join(name for _, name in layers) or "none with geometries"
        raise InputError(f"{path} has no layer {only or 'to read'}. Its layers are: {names}.")
    for dataset, name in chosen:
        for features in _batches(dataset, name, crs, None):
            yield name, features


def _batches(
    dataset: Dataset, layer: str, crs: str | None, near: Bounds | None
) -> Iterator[Features]:
    if is_socrata(dataset):
        return read_socrata(dataset, crs)
    if dataset.suffix in PARQUET_SUFFIXES:
        return read_geoparquet(dataset, crs)
    return read_ogr(dataset, layer, crs, near)


def _of_theme(features: Features, theme: Theme) -> Features:
    if theme.dimension == 2 and theme is not BUILDINGS and features.has(*ROOF_HEIGHT, "bin"):
        raise InputError(
            f"{features.dataset} has the columns of building footprints, not of {theme.what}. "
            "Use `load buildings`."
        )
    shapes = features.geometries
    if theme.dimension and (shapely.has_z(shapes) | shapely.has_m(shapes)).any():
        shapes = shapely.force_2d(shapes)
    shapes = keep_dimension(shapes, theme.dimension)
    foreign = [code for code, other in THEME_BY_CODE.items() if other is not theme]
    kept = ~shapely.is_missing(shapes) & ~np.isin(_theme_codes(features), foreign)
    return replace(features, geometries=shapes).where(kept)


def _theme_codes(features: Features) -> NDArray:
    """A sub-code starts with its feature code."""
    return features.codes(*CODE) if features.has(*CODE) else features.codes(*SUB_CODE) // 100


def _why_empty(
    source: VectorSource, theme: Theme, first: Features | None, n_within: int
) -> InputError:
    wanted = _SHAPES[theme.dimension]
    if first is None or not shapely.get_num_coordinates(first.geometries).any():
        return InputError(
            f"{source.path} holds no {wanted}: it has no readable geometry. Download it again."
        )
    if source.bbox and not n_within:
        return nothing_within(source, shapely.get_coordinates(first.geometries)[0], first.crs)
    code = _theme_codes(first)[0]
    if (other := THEME_BY_CODE.get(code, theme)) is not theme:
        remedy = f"Use `load {other.kind}`" if other.kind else "They are not needed: leave them out"
        return InputError(
            f"{source.path} holds {other.what} (feature code {code:.0f}), not {theme.what}. "
            f"{remedy}."
        )
    found = _SHAPES[shapely.get_dimensions(first.geometries).max()]
    return InputError(
        f"{source.path} holds no {wanted}, only {'empty ' * (found == wanted)}{found}. "
        "Check that it is the right file and layer."
    )


def _choose_layer(source: VectorSource, theme: Theme) -> tuple[Dataset, str]:
    """The one that is named, the only one, or the one that has the theme's name."""
    layers = [
        (dataset, name, kind)
        for dataset in datasets_in(source.path, VECTOR_SUFFIXES)
        for name, kind in list_layers(dataset)
    ]
    if not layers:
        raise InputError(f"{source.path} has no layer with geometries. Give another file.")
    if source.layer:
        wanted = source.layer.lower()
        matches = [e for e in layers if wanted in (e[1].lower(), str(e[0].name).lower())]
    elif len(layers) == 1:
        matches = layers
    else:
        words = (*_TYPE_WORDS[theme.dimension], "Unknown")
        fitting = [e for e in layers if any(word in e[2] for word in words)]
        matches = [e for e in fitting if column_key(e[1]) in theme.layer_names] or [
            e for e in fitting if any(name in column_key(e[1]) for name in theme.layer_names)
        ]
    if len(matches) == 1:
        return matches[0][:2]
    names = [name for _, name, _ in layers]
    shown = [name if names.count(name) == 1 else str(dataset.name) for dataset, name, _ in layers]
    problem = (
        f"has no layer {source.layer}" if source.layer and not matches else "has several layers"
    )
    raise InputError(
        f"{source.path} {problem}. Name the one with the {theme.what} with --layer "
        f"(layer in a scene file): {', '.join(shown)}."
    )
