"""The list of photos, and each one's pixels, camera and map lines."""

from io import BytesIO
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from PIL import Image

from nyc3dgeo.pipeline.labelling.progress import STATES, count_photos, list_photos
from nyc3dgeo.pipeline.labelling.sheet import Text
from nyc3dgeo.pipeline.map_lines import map_lines
from nyc3dgeo.web.context import Conn, View, camera_json, ground_json, lines_json

router = APIRouter()

_EVERY_STATE = ",".join(STATES)


@router.get("/photos")
def photos(
    conn: Conn,
    states: Text = _EVERY_STATE,
    containing: Text = "",
    beyond: Text | None = None,
    backward: bool = False,
    most: Annotated[int, Query(ge=1, le=500)] = 100,
) -> list[dict[str, Any]]:
    wanted = states.split(",")
    return list_photos(conn, wanted, containing, beyond=beyond, backward=backward, most=most)


@router.get("/progress")
def progress(conn: Conn) -> dict[str, int]:
    return count_photos(conn)


@router.get("/photos/{photo_id}")
def photo(view: View) -> dict[str, Any]:
    return {
        "id": int(view.photo["id"]),
        "name": view.photo["name"],
        "content": view.photo["content_hash"][:16],
        "camera_id": int(view.photo["camera_id"]),
        "camera": camera_json(view.camera),
        "ground": ground_json(view.camera, view.ground),
        "height_m": view.height_m,
        "north_yaw": float(view.geography.crs.north_yaw(view.camera.position[:2])),
    }


@router.get("/photos/{photo_id}/image")
def image(view: View, longest_px: Annotated[int, Query(ge=64)] = 2048) -> Response:
    """Upright, and with none of the file's metadata."""
    lens = view.camera.lens
    picture = Image.fromarray(view.pixels(longest_px / max(lens.width_px, lens.height_px)))
    if max(picture.size) >= 2 * longest_px:
        picture = picture.reduce(max(picture.size) // longest_px)
    return jpeg(picture)


@router.get("/photos/{photo_id}/lines")
def lines(conn: Conn, view: View) -> dict[str, list[Any]]:
    ground_at = view.ground.heights_m
    return lines_json(map_lines(conn, view.camera, view.height_m, ground_at, view.reach_m))


def jpeg(picture: Image.Image) -> Response:
    picture.save(content := BytesIO(), "JPEG", quality=92, subsampling=0)
    # The address is this run's own, and a sighting that is placed again has a new id.
    headers = {"Cache-Control": "private, max-age=3600"}
    return Response(content.getvalue(), headers=headers, media_type="image/jpeg")
