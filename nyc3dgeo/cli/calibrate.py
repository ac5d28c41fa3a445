"""`calibrate`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from nyc3dgeo.cli.options import Db, Format, FormatOption
from nyc3dgeo.cli.printing import print_rows
from nyc3dgeo.errors import InputError
lazy from nyc3dgeo.db.catalogue import list_databases
lazy from nyc3dgeo.db.connection import DEFAULT_DATABASE, open_database
lazy from nyc3dgeo.load.video_times import frame_name
lazy from nyc3dgeo.output.cameras_csv import put_camera
lazy from nyc3dgeo.output.files import replacing
lazy from nyc3dgeo.pipeline.calibrate import (
    Solved,
    calibrate_photo,
    cautions,
    frame_to_calibrate,
    save_frame,
)
lazy from nyc3dgeo.progress import say, warn


def calibrate(
    photo: Annotated[Path, typer.Argument(help="A photo or a video from the camera.")],
    points: Annotated[
        Path | None,
        typer.Argument(
            help="A CSV of x_px, y_px, lon and lat, or a QGIS .points file. Without it, a video's "
            "frame is saved to click them in."
        ),
    ] = None,
    out: Annotated[
        Path,
        typer.Option(metavar="FILE", help="The cameras CSV. The check picture goes beside it."),
    ] = Path("cameras.csv"),
    fixed: Annotated[
        bool, typer.Option("--fixed", help="The camera serves every photo in the folder.")
    ] = False,
    crs: Annotated[
        str | None,
        typer.Option("--crs", metavar="CRS", help="The coordinate system of map_x and map_y."),
    ] = None,
    focal_px: Annotated[
        float | None, typer.Option(min=50, max=1e6, help="The focal length, if it is known.")
    ] = None,
    at: Annotated[
        float | None,
        typer.Option(min=0, metavar="SECONDS", help="The video's frame. By default, its first."),
    ] = None,
    db: Db = None,
    style: FormatOption = Format.table,
) -> None:
    """Solve a camera from four or more points clicked in a photo and on a map.

    Heights come from the file, else from the database's elevation raster, else the ground is taken
    as level. Six or more points, spread over the photo, show up a misclick.
    """
    if out.is_dir() or not out.suffix:
        out /= "cameras.csv"
    time_s = frame_to_calibrate(photo, at)
    if points is None:
        if time_s is None:
            raise InputError(f"Name the file of points that were clicked in {photo}, after it.")
        frame = out.with_name(f"{photo.stem}-{time_s:g}s.png")
        save_frame(photo, time_s, frame)
        say(f"Wrote {frame}. Click points in it, then run this again with their file.")
        return
    has_database = db or DEFAULT_DATABASE in (name for name, *_ in list_databases())
    with open_database(db) if has_database else nullcontext() as conn:
        result, picture = calibrate_photo(conn, photo, points, crs, focal_px, time_s)
    solved_on = photo if time_s is None else Path(frame_name(str(photo), time_s))
    check = out.with_name(f"{photo.stem}-check.jpg")
    with replacing(check) as draft:
        picture.save(draft, quality=92, subsampling=0)
        replaced = put_camera(out, solved_on, result.columns, fixed=fixed or time_s is not None)
    _print_residuals(result, style)
    _describe(result)
    if replaced:
        say(f"Replaced the earlier camera in {out}. A second camera needs another --out.")
    say(f"Wrote {out}. Look at {check}: its lines should lie on the street.")
    if fixed and time_s is None and check.resolve().is_relative_to(photo.resolve().parent):
        warn(f"{check} is among the camera's photos. Move it away before you load them.")


def _print_residuals(result: Solved, style: Format) -> None:
    solution = result.solution
    rows = [
        {
            "point": name,
            "residual_px": round(px, 1) if px == px else None,
            "residual_m": round(solution.residual_m[row], 2),
            "note": "" if solution.used[row] else "likely misclick, left out",
        }
        for row, (name, px) in enumerate(zip(result.names, solution.residual_px, strict=True))
    ]
    print_rows(list(rows[0]), rows, style)


def _describe(result: Solved) -> None:
    solution = result.solution
    # Adding 0 turns a rounded -0.0 into 0.0.
    tilt = {name: round(result.columns[name], 1) + 0 for name in ("pitch_deg", "roll_deg")}
    say(
        "Camera at lon {lon:.7f}, lat {lat:.7f} (±{position_accuracy_m:.2f} m), "
        "{height_above_ground_m:.2f} m above the ground (±{height_accuracy_m:.2f} m).\n"
        "Heading {heading_deg:.1f}° (±{angle_accuracy_deg:.2f}°), pitch {pitch_deg:.1f}° and roll "
        "{roll_deg:.1f}° (±{tilt_accuracy_deg:.2f}°), focal length {focal_px:.0f} px "
        "(±{0:.1%}).".format(solution.focal_accuracy, **result.columns | tilt)
    )
    if result.columns["k1"]:
        say("The points show distortion: k1 is {k1:.3f}, k2 {k2:.3f}.".format(**result.columns))
    say(f"Heights: {result.heights}.")
    for caution in cautions(result, "give --focal-px"):
        warn(caution)
