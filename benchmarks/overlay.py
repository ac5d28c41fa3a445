"""How well `overlay` agrees with the demo's own rendering, and its time and memory.

The demo's true vehicles stand in for sightings, so no detector runs and none of its error counts.

Usage: python -m benchmarks.overlay [--frames 100 1000]
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import psycopg
import shapely
from PIL import Image

from benchmarks.city import write_city
from benchmarks.scenes import machine, scratch_database, timed
from nyc3dgeo.cli.options import Format
from nyc3dgeo.cli.printing import print_rows
from nyc3dgeo.db.bulk import copy_columns
from nyc3dgeo.db.connection import open_database
from nyc3dgeo.db.settings import map_crs
from nyc3dgeo.demo import layout
from nyc3dgeo.demo.facades import add_buildings
from nyc3dgeo.demo.fleet import Fleet
from nyc3dgeo.demo.paving import add_paving
from nyc3dgeo.demo.scene import write_scene
from nyc3dgeo.demo.solids import Solids
from nyc3dgeo.demo.stations import PHOTO_SIZE_PX, STATIONS, Station
from nyc3dgeo.demo.traffic import vehicles_at
from nyc3dgeo.geometry.vehicle import TYPES, footprint_corners
from nyc3dgeo.load.scene import read_scene, source_of
from nyc3dgeo.overlay.choices import Kind
from nyc3dgeo.overlay.classes import code
from nyc3dgeo.pipeline.load import load_scene, load_source
from nyc3dgeo.pipeline.overlay import draw_overlays
from nyc3dgeo.shapes.mesh import joined
from nyc3dgeo.shapes.raster import PosedShape, rasterise

_TIME_S = 74
_TIMED = f"pole-north_{_TIME_S:04}.jpg"
_MAPPED_M = 100  # the scenery goes on beyond the map
_CODES = {
    "road": [code("roadbed"), code("painted median")],
    "sidewalk and raised median": [code("sidewalk"), code("raised median")],
    "buildings": [code("building")],
    "vehicles": [code(name) for name in TYPES],
}


def load_demo(conn: psycopg.Connection, folder: Path) -> None:
    """One photo from each camera, with a sighting of every vehicle in its frame."""
    scene_file = write_scene(folder / "demo", times_s=[_TIME_S])
    load_scene(conn, scene_file, read_scene(scene_file))
    site, everywhere = layout.Site(), vehicles_at(_TIME_S).values()
    ids = dict(conn.execute("SELECT name, id FROM photo").fetchall())
    for station in STATIONS:
        vehicles = [each for each in everywhere if _is_in_frame(station, each)]
        position = layout.on_slope([each.position for each in vehicles])
        yaw = np.array([each.yaw for each in vehicles])
        size_m = np.array([each.shape.size_m for each in vehicles])
        columns = {
            "photo_id": ids[_name(station)],
            "type": [each.shape.type for each in vehicles],
            "shape": [each.shape.name for each in vehicles],
            "geom": shapely.points(site.to_map(position[:, :2])),
            "footprint": shapely.polygons(site.to_map(footprint_corners(position, yaw, size_m))),
            "heading_deg": site.heading_deg(position[:, :2], yaw),
            "below_camera_m": station.camera.position[2] - position[:, 2],
            **dict(zip(("length_m", "width_m", "height_m"), size_m.T, strict=True)),
        }
        exact = {"method": "truth", "error_m": 0, "score": 1}
        copy_columns(conn, "sighting", columns | exact, site.crs.srid)


def _is_in_frame(station: Station, vehicle: PosedShape) -> bool:
    pixels = station.camera.project(layout.on_slope(vehicle.mesh.vertices))
    return bool(((pixels > 0) & (pixels < PHOTO_SIZE_PX)).all(axis=1).any())


def agreement(conn: psycopg.Connection, folder: Path) -> dict[str, float]:
    """Intersection over union with the demo's meshes, less their trees, poles and signs."""
    paving, buildings = Solids(), Solids()
    add_paving(paving)
    add_buildings(buildings)
    level = [each.gathered().mesh for each in (paving, buildings)]
    meshes = [replace(each, vertices=layout.on_slope(each.vertices)) for each in level]
    meshes.append(Fleet(_TIME_S).mesh)
    mesh, ends = joined(meshes), np.cumsum([len(each.faces) for each in meshes])
    shared, either = Counter(), Counter()
    for station in STATIONS:
        (path,) = draw_overlays(conn, folder / "labels", _name(station), kinds="labels").files
        fragments = rasterise(station.camera, mesh)
        points = fragments.interpolate(mesh.vertices)
        is_raised = points[:, 2] - layout.on_slope(points * (1, 1, 0))[:, 2] > 0.075
        group = np.searchsorted(ends, fragments.face[fragments.drawn], side="right")
        mapped = np.abs(points[:, :2]).max(axis=1) < _MAPPED_M
        truth = np.where(group == 0, is_raised, group + 1)[mapped]
        with Image.open(path) as image:
            labels = np.asarray(image)[fragments.drawn][mapped]
        for index, (name, codes) in enumerate(_CODES.items()):
            shared[name] += np.sum(np.isin(labels, codes) & (truth == index))
            either[name] += np.sum(np.isin(labels, codes) | (truth == index))
    return {name: shared[name] / either[name] for name in _CODES}


def _name(station: Station) -> str:
    return f"{station.name}_{_TIME_S:04}.jpg"


def _repeat_photo(conn: psycopg.Connection, name: str, count: int) -> None:
    """Frames named COUNT/1.jpg and on, two a second, each with that photo's sightings."""
    same = "method, type, shape, geom, footprint, heading_deg, length_m, width_m, height_m, "
    same += "error_m, score, below_camera_m"
    conn.execute(
        f"""WITH frames AS (
                INSERT INTO photo (source_id, camera_id, name, path, content_hash, taken_at)
                SELECT source_id, camera_id, %(count)s || '/' || n || '.jpg', path, content_hash,
                       taken_at + n * '0.5 s'::interval
                FROM photo, generate_series(1, %(count)s::int) AS n WHERE name = %(name)s
                RETURNING id)
            INSERT INTO sighting (photo_id, {same})
            SELECT frames.id, {same} FROM frames, sighting
            WHERE photo_id = (SELECT id FROM photo WHERE name = %(name)s)""",
        {"name": name, "count": count},
    )


def _load_city(conn: psycopg.Connection, folder: Path, photo: Path) -> None:
    """A drive up an avenue with a photo each metre, and one large photo through a fisheye."""
    for kind, source in write_city(folder):
        load_source(conn, kind, source)
    sidewalks = geopandas.read_file(folder / "sidewalk.gpkg")
    blocks = shapely.union_all(shapely.polygons(sidewalks.exterior)).buffer(-4)
    west, south, east, north = blocks.bounds
    x, y = np.mgrid[west:east:20, south:north:20].reshape(2, -1)
    shapely.prepare(blocks)
    lots = shapely.box(x, y, x + 18, y + 18)
    lots = lots[shapely.contains(blocks, lots)]
    heights = {"height_m": np.random.default_rng(0).uniform(10, 60, len(lots))}
    path = folder / "buildings.gpkg"
    geopandas.GeoDataFrame(heights, geometry=lots, crs=sidewalks.crs).to_file(path)
    load_source(conn, "buildings", source_of("buildings", {"path": path}))

    ((x, y),) = conn.execute(
        """SELECT ST_X(ST_Centroid(geom)), ST_Y(ST_Centroid(geom)) FROM roadbed
           WHERE is_intersection ORDER BY id OFFSET 85 LIMIT 1"""
    )
    step = np.array([np.sin(np.radians(29)), np.cos(np.radians(29))])
    lon, lat = map_crs(conn).to_lonlat(np.array([x, y]) + np.arange(101)[:, None] * step).T
    names = ["large.jpg", *(f"drive{index:03}.jpg" for index in range(100))]
    (folder / "photos").mkdir()
    with Image.open(photo) as image:
        for index, name in enumerate(names):
            copy = image if index else image.resize((4000, 3000))
            copy.save(folder / "photos" / name, comment=name)
    cameras = {"photo": names, "lon": lon, "lat": lat, "height_above_ground_m": 1.7}
    cameras |= {"heading_deg": 29, "pitch_deg": 0, "roll_deg": 0, "focal_px": [1500] + [900] * 100}
    cameras |= {"is_fisheye": [True] + [False] * 100}
    pd.DataFrame(cameras).to_csv(folder / "cameras.csv", index=False)
    options = {"path": folder / "photos", "cameras": folder / "cameras.csv"}
    load_source(conn, "photos", source_of("photos", options))


def _timings(db: str, folder: Path, jobs: dict[str, tuple]) -> Iterator[dict[str, object]]:
    for job, (photos, out, *options) in jobs.items():
        timing = timed("nyc3dgeo", "overlay", photos, "--db", db, "--out", folder / out, *options)
        yield {"job": job} | {name: round(value, 1) for name, value in vars(timing).items()}


def _prepare_demo(db: str, folder: Path, counts: list[int]) -> dict[str, float]:
    with open_database(db, create=True) as conn:
        load_demo(conn, folder)
        for count in counts:
            _repeat_photo(conn, _TIMED, count)
        return agreement(conn, folder)


def _prepare_city(db: str, folder: Path) -> None:
    with open_database(db, create=True) as conn:
        _load_city(conn, folder, folder / "demo" / "photos" / _TIMED)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", nargs="+", type=int, default=[100, 1000])
    counts, every_kind = parser.parse_args().frames, [f"--as={kind}" for kind in Kind]
    in_demo = {
        "one 720p photo": (_TIMED, "one.jpg"),
        **{f"fixed camera, {n:,} frames as video": (f"{n}/*", "fixed.mp4") for n in counts},
        f"fixed camera, {counts[0]:,} frames, every kind": (f"{counts[0]}/*", "all", *every_kind),
    }
    in_city = {
        "moving camera in a city, 100 frames as video": ("drive*", "drive.mp4"),
        "one 12 MP fisheye photo in a city, every kind": ("large.jpg", "city", *every_kind),
    }
    with (
        tempfile.TemporaryDirectory() as name,
        scratch_database() as demo,
        scratch_database() as city,
    ):
        folder = Path(name)
        # In another process, because a command's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            ious = pool.submit(_prepare_demo, demo, folder, counts).result()
            pool.submit(_prepare_city, city, folder).result()
        rows = [*_timings(demo, folder, in_demo), *_timings(city, folder, in_city)]
    figures = [{"class": name, "iou": round(iou, 3)} for name, iou in ious.items()]
    print_rows(list(figures[0]), figures, Format.table)
    print(f"`overlay` from start to exit, on {machine()}")
    print_rows(list(rows[0]), rows, Format.table)


if __name__ == "__main__":
    main()
