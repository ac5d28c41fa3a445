"""Files as the city's portal and surveyors write them."""

import json
import shutil

import geopandas
import laspy
import numpy as np
import rasterio
import shapely
from affine import Affine
from pyproj import CRS as System

from nyc3dgeo.geometry.crs import reproject
from tests.street import CRS, ORIGIN, ewkt, on_map, one

FOOT_M = 1200 / 3937
# From the origin of tests.street to the Empire State Building.
MIDTOWN = np.array([85_628.41, 322.45])


def ground(conn, x, y):
    return one(conn, "SELECT ground_height(%s::geometry)", ewkt(f"POINT({x} {y})"))


def frame_of(geometries, **columns):
    """The geometries are in metres from MIDTOWN."""
    moved = [shapely.transform(on_map(each), lambda xy: xy + MIDTOWN) for each in geometries]
    return geopandas.GeoDataFrame(columns, geometry=moved, crs=CRS)


def zipped(folder):
    return shutil.make_archive(folder, "zip", folder)


def _as_text(frame):
    cells = frame.drop(columns="geometry").astype(str)
    return cells.rename(columns={"FEATURE_CODE": "feat_code", "SUB_FEATURE_CODE": "sub_code"})


def geojson(folder, frame):
    _as_text(frame).set_geometry(frame.geometry).to_crs(4326).to_file(folder / "a.geojson")
    return folder / "a.geojson"


def zipped_shapefile(folder, frame):
    (folder / "export").mkdir()
    short = frame.rename(columns=lambda name: name[:10])
    short.to_crs(2263).to_file(folder / "export/geo_export_0a1b.shp")
    return zipped(folder / "export")


def zipped_geodatabase(folder, frame, layer):
    path = folder / "export/city/planimetrics.gdb"
    path.parent.mkdir(parents=True)
    options = {"driver": "OpenFileGDB", "TARGET_ARCGIS_VERSION": "ARCGIS_PRO_3_2_OR_LATER"}
    frame_of([shapely.box(0, 0, 1, 1)]).to_crs(2263).to_file(path, layer="PARK", **options)
    frame.to_crs(2263).to_file(path, layer=layer, **options)
    return zipped(folder / "export")


def wkt_csv(folder, frame):
    """With display names, and thousands grouped even in codes."""
    table = frame.to_crs(4326).rename_geometry("the_geom").to_wkt(rounding_precision=-1)
    for name in table.select_dtypes("number"):
        table[name] = table[name].map("{:,}".format)
    table = table.rename(columns=lambda name: name.replace("_CODE", " Code"))
    table.to_csv(folder / "a.csv", index=False)
    return folder / "a.csv"


def socrata_api(folder, frame):
    shapes = frame.to_crs(4326).geometry
    rows = _as_text(frame).assign(the_geom=[shape.__geo_interface__ for shape in shapes])
    (folder / "a.json").write_text(json.dumps(rows.to_dict("records")))
    return folder / "a.json"


def socrata_rows(folder, frame):
    rows = _as_text(frame).assign(
        the_geom=frame.to_crs(4326).geometry.to_wkt(rounding_precision=-1)
    )
    meta = {"view": {"columns": [{"fieldName": name} for name in rows]}}
    (folder / "rows.json").write_text(json.dumps({"meta": meta, "data": rows.to_numpy().tolist()}))
    return folder / "rows.json"


def write_dem(path, height_m, crs, cell, unit_m=1.0, band_unit=None, n=120):
    """A raster around MIDTOWN, of a function of the metres east and north of it."""
    centre = reproject(ORIGIN + MIDTOWN, System(CRS), System(crs).to_2d())
    transform = Affine(cell, 0, centre[0] - n / 2 * cell, 0, -cell, centre[1] + n / 2 * cell)
    cells = np.stack(transform @ np.meshgrid(np.arange(n) + 0.5, np.arange(n) + 0.5), axis=-1)
    x, y = (reproject(cells, System(crs).to_2d(), System(CRS)) - ORIGIN - MIDTOWN).T
    with rasterio.open(path, "w", "GTiff", n, n, 1, crs, transform, "float32") as raster:
        raster.write((height_m(x.T, y.T) / unit_m).astype("float32"), 1)
        raster.units = [band_unit]
    return path


def write_cloud(path, points_m, classes, crs=CRS, unit_m=1.0, version="1.4", declared=True):
    """The points are in metres from MIDTOWN."""
    header = laspy.LasHeader(point_format=6 if version == "1.4" else 1, version=version)
    xy = reproject(points_m[:, :2] + ORIGIN + MIDTOWN, System(CRS), System(crs).to_2d())
    header.offsets, header.scales = [*xy.min(axis=0), 0], [0.001] * 3
    if declared:
        header.add_crs(System(crs))
    cloud = laspy.LasData(header)
    cloud.xyz = np.c_[xy, points_m[:, 2] / unit_m]
    cloud.classification = np.broadcast_to(classes, len(xy))
    cloud.write(path)
    return path
