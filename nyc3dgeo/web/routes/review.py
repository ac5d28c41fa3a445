"""The vehicles, their evidence, and a reviewer's verdicts."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Path, Response
from pydantic import FiniteFloat

from nyc3dgeo.pipeline import review, verdicts
from nyc3dgeo.pipeline.freshness import is_matched
from nyc3dgeo.web.context import Conn, Id, Job
from nyc3dgeo.web.routes.photos import jpeg

router = APIRouter()

_Sightings = Annotated[list[int], Body(embed=True, min_length=1)]


@router.get("/vehicles")
def vehicles(
    conn: Conn, west: FiniteFloat, south: FiniteFloat, east: FiniteFloat, north: FiniteFloat
) -> dict[str, Any]:
    return review.vehicles_in(conn, (west, south, max(east, west + 1), north))


@router.get("/flags")
def flags(conn: Conn) -> dict[str, Any]:
    return {"flags": review.flags(conn), "is_matched": is_matched(conn)}


@router.get("/vehicles/{vehicle_id}")
def vehicle(conn: Conn, vehicle_id: Id) -> dict[str, Any]:
    return review.vehicle(conn, vehicle_id)


@router.get("/sightings/{sighting_id}/picture")
def picture(conn: Conn, sighting_id: Annotated[int, Path(ge=0, lt=2**63)]) -> Response:
    return jpeg(review.sighting_picture(conn, sighting_id))


@router.post("/rejections")
def reject(conn: Conn, job: Job, sightings: _Sightings) -> None:
    verdicts.reject(conn, sightings)
    job.request()


@router.post("/vehicles/{vehicle_id}/split")
def split(conn: Conn, job: Job, vehicle_id: Id, sightings: _Sightings) -> None:
    verdicts.split(conn, vehicle_id, sightings)
    job.request()


@router.post("/vehicles/{vehicle_id}/merge/{other_id}")
def merge(conn: Conn, job: Job, vehicle_id: Id, other_id: Id) -> None:
    verdicts.merge(conn, vehicle_id, other_id)
    job.request()


@router.get("/corrections")
def corrections(conn: Conn) -> list[dict[str, Any]]:
    return verdicts.recent(conn)


@router.delete("/corrections/{correction_id}")
def withdraw(conn: Conn, job: Job, correction_id: Id) -> None:
    verdicts.withdraw(conn, correction_id)
    job.request()


@router.get("/job")
def job_status(job: Job) -> dict[str, object]:
    return job.status


@router.post("/job")
def catch_up(job: Job) -> None:
    job.request()
