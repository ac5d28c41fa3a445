from functools import partial
from types import SimpleNamespace

import pytest

from nyc3dgeo.db.connection import open_database
from nyc3dgeo.db.settings import configure
from tests.street import CRS
from tests.traffic import town as plan


@pytest.fixture(scope="session")
def mapped(server, tmp_path_factory):
    with open_database("town", create=True) as conn:
        configure(conn, CRS, "America/New_York")
        plan.load_town(conn, tmp_path_factory.mktemp("town"))
        yield conn


@pytest.fixture
def town(mapped, tmp_path):
    """The crossing's map. What a test adds to it is undone."""
    with mapped.transaction(force_rollback=True):
        yield SimpleNamespace(
            conn=mapped,
            tracks=partial(plan.load_tracks, mapped, tmp_path),
            zones=partial(plan.load_zones, mapped, tmp_path),
            ask=partial(plan.ask, mapped),
        )
