"""The whole job: from a scene file to a folder of results."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import psycopg

from nyc3dgeo.detect.models import Models
from nyc3dgeo.errors import InputError
from nyc3dgeo.evaluate.metrics import Figures
from nyc3dgeo.load.scene import Scene
from nyc3dgeo.output import MOST_PICTURES
from nyc3dgeo.output.export import write_geopackage, write_layer
from nyc3dgeo.output.qgis.project import files_folder, is_replaceable, write_project
from nyc3dgeo.output.qgis.sources import in_geopackage
from nyc3dgeo.output.report import write_report
from nyc3dgeo.pipeline.answers import ask_all
from nyc3dgeo.pipeline.camera_moves import camera_moves
from nyc3dgeo.pipeline.detect import detect_photos
from nyc3dgeo.pipeline.evaluate import evaluate, labelled_photos
from nyc3dgeo.pipeline.layers import refuse_to_overwrite_input
from nyc3dgeo.pipeline.load import load_scene
from nyc3dgeo.pipeline.match import match_sightings
from nyc3dgeo.pipeline.own_results import refuse_to_replace_others
from nyc3dgeo.pipeline.place import place_photos
from nyc3dgeo.pipeline.project import gather_project, write_relief
from nyc3dgeo.pipeline.project_pictures import ProjectPictures
from nyc3dgeo.pipeline.report import gather_report
from nyc3dgeo.pipeline.result_layers import (
    ALWAYS_WRITTEN,
    RESULT_LAYERS,
    for_the_slider,
    read_result_layers,
)
from nyc3dgeo.pipeline.scope import Scope
from nyc3dgeo.progress import say, warn

_GEOPACKAGE, REPORT, PROJECT = "result.gpkg", "report.html", "project.qgz"
_CSVS = {"sightings": "sightings.csv", "vehicles": "vehicles.csv"}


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
    matcher: str | None = None,
    min_score: float = 0.5,
    most_pictures: int = MOST_PICTURES,
) -> Outcome:
    """The results cover this scene's photos and tracks, whatever else the database holds."""
    loaded = load_scene(conn, scene_file, scene)
    for each in loaded:
        say(each.summary)
    for name in (*_CSVS.values(), _GEOPACKAGE, REPORT):
        refuse_to_overwrite_input(conn, out / name)
        refuse_to_replace_others(out / name, RESULT_LAYERS)
    skipped = [reason for each in loaded for reason in each.skipped]
    if scene.photos or scene.video or scene.nyc3dcars:
        models = models or Models()
        own = [str(source.path.resolve()) for _, source in scene.sources()]
        unread = detect_photos(conn, models).skipped  # of the whole database
        skipped += [reason for reason in unread if any(path in reason for path in own)]
        place_photos(conn, method)
        match_sightings(conn, matcher, models.device)

    source_ids = [each.source_id for each in loaded]
    ((photo_ids,),) = conn.execute(
        """SELECT ARRAY(SELECT id FROM photo WHERE active AND place_fingerprint IS NOT NULL
                        AND source_id = ANY(%s) ORDER BY id)""",
        [source_ids],
    )
    moves = [message for each in source_ids for _, message in camera_moves(conn, each)]
    if not photo_ids and not any(each.kind == "tracks" for each in loaded):
        reason = next(iter(skipped + moves), "See the warnings above.")
        raise InputError(f"No photo of {scene_file} can be used. {reason}")
    say("Writing the results...")
    scope = Scope(conn, photo_ids, source_ids, min_score)
    title = scene.title or scene_file.resolve().parent.name
    left_out = _without_folders(skipped + moves, scene)
    n_vehicles, figures = _write_results(scope, title, left_out, out, most_pictures)
    return Outcome(len(photo_ids), scope.n_sightings, n_vehicles, figures, skipped)


def _write_results(
    scope: Scope, title: str, left_out: list[str], out: Path, most_pictures: int
) -> tuple[int, Figures | None]:
    conn, answers = scope.conn, ask_all(scope)
    pictures = ProjectPictures(scope, answers.evidence, most_pictures)
    with ThreadPoolExecutor(1) as pool:
        pictured = pool.submit(pictures.write, files_folder(out / PROJECT))
        layers = read_result_layers(scope) | answers.frames
        is_labelled = scope.photo_ids and labelled_photos(conn, scope.photo_ids)
        figures = evaluate(conn, scope.photo_ids) if is_labelled else None
        report = gather_report(scope, title, answers, figures, left_out)
        sources = {name: in_geopackage(_GEOPACKAGE, name) for name in layers if len(layers[name])}
        project = gather_project(scope, title, sources, pictures)
        timed = for_the_slider(layers, scope.zone)
        write_geopackage(out / _GEOPACKAGE, timed, optional=layers.keys() - ALWAYS_WRITTEN)
        pictured.result()
    for layer, name in _CSVS.items():
        write_layer(out / name, layer, layers[layer])
    write_report(out / REPORT, report)
    write_relief(out / PROJECT, project)
    if is_replaceable(out / PROJECT):
        write_project(out / PROJECT, project)
    else:
        warn(
            f"{out / PROJECT} was saved by QGIS or something else, so it is kept. "
            "Delete it and run this again to get a new one."
        )
    return len(layers["vehicles"]), figures


def _without_folders(messages: list[str], scene: Scene) -> list[str]:
    """The report gets passed on, and where its user keeps their files is no part of it."""
    paths = [value for _, each in scene.sources() for _, value in each if isinstance(value, Path)]
    folders = {
        f"{folder}{os.sep}"
        for path in paths
        for form in (path, path.absolute(), path.resolve())
        for folder in form.parents
        if folder.name
    }
    longest_first = "|".join(map(re.escape, sorted(folders, key=len, reverse=True)))
    return [re.sub(rf"(?<![\w./])(?:{longest_first})", "", message) for message in messages]
