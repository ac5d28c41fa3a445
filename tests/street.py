"""Small input files, in metres from a place where grid north is true north."""

import geopandas
import numpy as np
import rasterio
import shapely
from affine import Affine
from PIL import ExifTags, Image

from nyc3dgeo.geometry.crs import MapCRS
from nyc3dgeo.load.scene import source_of
from nyc3dgeo.pipeline.load import load_source

CRS = "EPSG:32618"
SRID = 32618
ORIGIN = np.array([500_000.0, 4_511_000.0])
CAMERA_COLUMNS = "photo,lon,lat,height_above_ground_m,heading_deg,pitch_deg,roll_deg,focal_px"


def on_map(geometry):
    geometry = shapely.from_wkt(geometry) if isinstance(geometry, str) else geometry
    return shapely.transform(geometry, lambda xy: xy + ORIGIN)


def ewkt(geometry):
    return f"SRID={SRID};{shapely.to_wkt(on_map(geometry), rounding_precision=-1)}"


def lonlat(x, y):
    return MapCRS(CRS).to_lonlat(ORIGIN + np.array([x, y])).tolist()


def car_at(x, y):
    """A footprint of 4 m by 2 m that lies east to west."""
    return ewkt(shapely.box(x - 2, y - 1, x + 2, y + 1))


def one(conn, query, *parameters):
    ((value,),) = conn.execute(query, parameters or None).fetchall()
    return value


def load(conn, kind, path, /, **options):
    return load_source(conn, kind, source_of(kind, {"path": path, **options}))


def write_vector(path, geometries, crs=CRS, layer=None, **columns):
    frame = geopandas.GeoDataFrame(columns, geometry=list(map(on_map, geometries)), crs=CRS)
    frame.to_crs(crs).to_file(path, layer=layer)
    return path


def write_raster(path, heights, west=0, north=0, cell_m=1.0, nodata=-9999):
    heights = np.array(heights, dtype="float32")
    transform = Affine(cell_m, 0, ORIGIN[0] + west, 0, -cell_m, ORIGIN[1] + north)
    height, width = heights.shape
    with rasterio.open(
        path, "w", "GTiff", width, height, 1, CRS, transform, "float32", nodata
    ) as raster:
        raster.write(heights, 1)
    return path


def write_osm(path, *ways):
    """Each way is its points and its tags."""
    nodes, lines = {}, []
    for way_id, (points, tags) in enumerate(ways, 1):
        refs = "".join(f'<nd ref="{nodes.setdefault(p, len(nodes) + 1)}"/>' for p in points)
        pairs = "".join(f'<tag k="{k}" v="{v}"/>' for k, v in tags.items())
        lines.append(f'<way id="{way_id}">{refs}{pairs}</way>')
    places = [
        '<node id="{}" lon="{:.7f}" lat="{:.7f}"/>'.format(key, *lonlat(*point))
        for point, key in nodes.items()
    ]
    path.write_text("\n".join(['<osm version="0.6">', *places, *lines, "</osm>"]))
    return path


def write_photo(path, size=(400, 300), seed=0, orientation=1, **exif_tags):
    path.parent.mkdir(parents=True, exist_ok=True)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    for name, value in exif_tags.items():
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base[name]] = value
    pixels = np.random.default_rng(seed).integers(0, 255, (size[1], size[0], 3), dtype=np.uint8)
    Image.fromarray(pixels).save(path, exif=exif)
    return path


def write_cameras(path, names, at=(0, 0), heading_deg=0):
    lon, lat = lonlat(*at)
    rows = [f"{name},{lon!r},{lat!r},1.5,{heading_deg},0,0,400" for name in names]
    path.write_text("\n".join([CAMERA_COLUMNS, *rows]) + "\n")
    return path


def load_photos(conn, folder, names=("a.jpg",), at=(0, 0), **exif_tags):
    for seed, name in enumerate(names):
        write_photo(folder / "photos" / name, seed=seed, **exif_tags)
    cameras = write_cameras(folder / "cameras.csv", names, at)
    return load(conn, "photos", folder / "photos", cameras=cameras)
