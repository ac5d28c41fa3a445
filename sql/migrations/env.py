import os

from alembic import context

from nyc3dgeo.db.connection import DEFAULT_DATABASE, connect
from nyc3dgeo.db.migrate import run_migrations

if "connection" in context.config.attributes:
    run_migrations(context.config.attributes["connection"])
else:
    db = context.get_x_argument(as_dictionary=True).get("db") or os.environ.get("NYC3DGEO_DB")
    with connect(db or DEFAULT_DATABASE, create=True) as conn:
        run_migrations(conn)
