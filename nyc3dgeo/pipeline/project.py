"""What every QGIS project has, whether it reads a GeoPackage or the database."""

from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path

import numpy as np
from affine import Affine

from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.output.qgis.clock import Clock
from nyc3dgeo.output.qgis.project import Project, files_folder
from nyc3dgeo.output.qgis.relief import RELIEF_FILE, Relief
from nyc3dgeo.output.qgis.sources import Source
from nyc3dgeo.pipeline.geography import Geography
from nyc3dgeo.pipeline.project_pictures import ProjectPictures
from nyc3dgeo.pipeline.scope import Scope

_RELIEF_CELLS = 5000


def gather_project(
    scope: Scope, title: str, sources: Mapping[str, Source], pictures: ProjectPictures
) -> Project:
    crs, bounds, span = map_crs(scope.conn), scope.frame.bounds, scope.local_span
    centre = np.reshape(bounds, (2, 2)).mean(axis=0)
    return Project(
        title=title,
        crs=crs.crs,
        bounds=bounds,
        north_deg=90 - np.degrees(crs.north_yaw(centre)).item(),
        sources=sources,
        n_sightings=scope.n_sightings,
        clock=span and Clock.spanning(*span, scope.times["gap"] or timedelta(0)),
        relief=_relief(scope),
        stand_ins=pictures.of_vehicles,
        credit=scope.credit,
    )


def write_relief(project_file: Path, project: Project) -> None:
    if project.relief:
        project.relief.write(files_folder(project_file), project.crs)
    else:
        (files_folder(project_file) / RELIEF_FILE).unlink(missing_ok=True)


def _relief(scope: Scope) -> Relief | None:
    west, south, east, north = scope.frame.surroundings.bounds
    cell_m = np.sqrt((east - west) * (north - south) / _RELIEF_CELLS)
    xs = np.arange(west + cell_m / 2, east, cell_m)
    ys = np.arange(north - cell_m / 2, south, -cell_m)
    geography = Geography(scope.conn, map_crs(scope.conn))
    heights_m = geography.ground_m(np.stack(np.meshgrid(xs, ys), axis=-1))
    if np.isnan(heights_m).all():
        return None
    return Relief(heights_m, Affine(cell_m, 0, west, 0, -cell_m, north))
