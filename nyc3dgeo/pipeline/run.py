"""The whole job: from a scene file to a folder of results."""

from dataclasses import dataclass
from pathlib import Path

import psycopg

from nyc3dgeo.detect.models import Models
from nyc3dgeo.errors import InputError
from nyc3dgeo.evaluate.metrics import Figures
from nyc3dgeo.load.scene import Scene
from nyc3dgeo.output.export import write_geopackage, write_layer
from nyc3dgeo.output.report import write_report
from nyc3dgeo.pipeline.detect import detect_photos
from nyc3dgeo.pipeline.evaluate import evaluate, labelled_photos
from nyc3dgeo.pipeline.layers import read_layer, refuse_to_overwrite_input
from nyc3dgeo.pipeline.load import load_scene
from nyc3dgeo.pipeline.match import match_sightings
from nyc3dgeo.pipeline.place import place_photos
from nyc3dgeo.pipeline.report import gather_report
from nyc3dgeo.progress import say

_GEOPACKAGE, REPORT = "result.gpkg", "report.html"
_CSVS = {"sightings": "sightings.csv", "vehicles": "vehicles.csv"}
_LAYERS = ("sightings", "footprints", "vehicles", "tracks", "track_points", "photos")


@dataclass(frozen=True)
class Outcome:
    n_photos: int
    n_sightings: int
    n_vehicles: int
    figures: Figures | None
    skipped: list[str]


def run_scene(
    conn: psycopg.Connection,
    scene_file: Path,
    scene: Scene,
    out: Path,
    *,
    models: Models | None = None,
    method: str = "fit",
    matcher: str = "full",
    min_score: float = 0.5,
) -> Outcome:
    """The results cover this scene's photos, whatever else the database holds."""
    loaded = load_scene(conn, scene_file, scene)
    for each in loaded:
        say(each.summary)
    for name in (*_CSVS.values(), _GEOPACKAGE, REPORT):
        refuse_to_overwrite_input(conn, out / name)
    skipped = [reason for each in loaded for reason in each.skipped]
    models = models or Models()
    skipped += detect_photos(conn, models).skipped
    place_photos(conn, method)
    match_sightings(conn, matcher, models.device)

    ((photo_ids,),) = conn.execute(
        """SELECT array_agg(id ORDER BY id) FROM photo
           WHERE active AND place_fingerprint IS NOT NULL AND source_id = ANY(%s)""",
        [[each.source_id for each in loaded]],
    )
    if not photo_ids:
        raise InputError(f"No photo of {scene_file} can be used. {skipped[0]}")
    figures = evaluate(conn, photo_ids) if labelled_photos(conn, photo_ids) else None
    names = (*_LAYERS, *(["labels"] if figures else []))
    layers = {name: read_layer(conn, name, min_score, photo_ids) for name in names}
    title = scene.title or scene_file.resolve().parent.name
    report = gather_report(conn, title, photo_ids, min_score, figures, skipped)
    write_geopackage(out / _GEOPACKAGE, layers)
    for layer, name in _CSVS.items():
        write_layer(out / name, layer, layers[layer])
    write_report(out / REPORT, report)
    return Outcome(
        len(photo_ids), len(layers["sightings"]), len(layers["vehicles"]), figures, skipped
    )
