"""The application: four pages, their files, and the routes that they call."""

from pathlib import Path
from typing import Any, Literal

import psycopg
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse, Response
from fastapi.staticfiles import StaticFiles
from fastapi.templating import Jinja2Templates
from psycopg_pool import ConnectionPool

from nyc3dgeo.errors import ConflictError, MissingError, Nyc3dgeoError
from nyc3dgeo.load.zones import WIDTHS_M
from nyc3dgeo.output.palette import TYPE_COLOURS, ZONE_COLOURS
from nyc3dgeo.pipeline.labelling.progress import OCCLUSIONS
from nyc3dgeo.web.context import Conn
from nyc3dgeo.web.jobs import Catchup
from nyc3dgeo.web.routes import calibrate, labels, maps, photos, review

_HERE = Path(__file__).parent
_STATUSES = {ConflictError: 409, MissingError: 404}
_NO_TELEMETRY: Any = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)
_templates = Jinja2Templates(_HERE / "templates")
_templates.env.policies["json.dumps_kwargs"] = {"sort_keys": False}  # the types have an order


def create_app(db: str | None, pool: ConnectionPool) -> FastAPI:
    app = FastAPI(openapi_url=None, telemetry=_NO_TELEMETRY)
    app.state.db, app.state.pool, app.state.catchup = db, pool, Catchup(db)
    for module in (photos, labels, maps, review, calibrate):
        app.include_router(module.router, prefix="/api")
    app.mount("/static", StaticFiles(directory=_HERE / "static"))
    app.get("/")(lambda: RedirectResponse("label"))
    app.get("/{page}")(_page)
    for kind in (Nyc3dgeoError, RequestValidationError, psycopg.OperationalError):
        app.add_exception_handler(kind, _explained)
    return app


def _page(
    request: Request, conn: Conn, page: Literal["label", "review", "calibrate", "statistics"]
) -> Response:
    # What a browser keeps for one database must not be saved to another of the same name.
    query = "SELECT current_database(), current_database() || 'settings'::regclass::oid"
    ((name, identity),) = conn.execute(query)
    constants = {"database": identity, "typeColours": TYPE_COLOURS, "zoneColours": ZONE_COLOURS}
    values = {"page": page, "database": name, "constants": constants}
    return _templates.TemplateResponse(
        request, f"{page}.html", values | {"occlusions": OCCLUSIONS, "zone_kinds": WIDTHS_M}
    )


def _explained(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return JSONResponse({"detail": f"{first['loc'][-1]}: {first['msg']}"}, 422)
    if isinstance(error, psycopg.OperationalError):
        return JSONResponse({"detail": "The database does not answer. Start it again."}, 503)
    return JSONResponse({"detail": str(error)}, _STATUSES.get(type(error), 400))  # type: ignore[arg-type]
