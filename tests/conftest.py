import os
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from nyc3dgeo.db.connection import open_database
from nyc3dgeo.db.server import EmbeddedServer
from nyc3dgeo.db.settings import configure
from nyc3dgeo.home import home
from tests.street import CRS

_TEMPLATE, _CONFIGURED_TEMPLATE = "template_for_tests", "configured_template_for_tests"


def pytest_configure():
    # A server and a model cache of their own, kept between runs, leave the user's untouched.
    os.environ["NYC3DGEO_HOME"] = str(home() / "tests")
    os.environ.pop("NYC3DGEO_DB", None)


@pytest.fixture(scope="session")
def shared_data():
    """Real data that is not ours to ship, in a folder beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is absent")
    return folder


@pytest.fixture(scope="session")
def server():
    """A connection to a server that holds only the templates."""
    with EmbeddedServer().connect("postgres") as admin:
        _drop_all(admin)
        with open_database(_TEMPLATE, create=True):
            pass
        with open_database(_CONFIGURED_TEMPLATE, create=True) as conn:
            configure(conn, CRS, "America/New_York")
        yield admin
        _drop_all(admin)
    EmbeddedServer().stop()


@pytest.fixture
def db(server, request):
    """The name of an empty database."""
    name = f"test_{uuid.uuid4().hex}"
    template = _CONFIGURED_TEMPLATE if "conn" in request.fixturenames else _TEMPLATE
    server.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    yield name
    server.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")


@pytest.fixture
def blank(db):
    """A connection to a database that has no CRS yet."""
    with open_database(db) as conn:
        yield conn


@pytest.fixture
def conn(blank):
    """A connection to a database with a CRS and a time zone."""
    return blank


@pytest.fixture(scope="session")
def cli(server):
    """Runs the command as a user does, and checks how it ends."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "nyc3dgeo", *map(str, arguments)]
        options.setdefault("input", "")
        result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert "Traceback" not in result.stderr, result.stderr
        assert result.returncode == status, result.stderr
        return result

    return run


def _drop_all(admin):
    query = "SELECT datname FROM pg_database WHERE NOT datistemplate AND datname <> 'postgres'"
    for (name,) in admin.execute(query).fetchall():
        admin.execute(f'DROP DATABASE "{name}" WITH (FORCE)')
