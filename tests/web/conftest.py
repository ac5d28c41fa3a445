import uuid

import pandas as pd
import pytest

from nyc3dgeo.db.connection import open_database
from tests.web.browser import Server, Tab, chromium

_TEMPLATE = "demo_for_the_web"


@pytest.fixture(scope="package")
def scene(cli, tmp_path_factory):
    """The demo's street, run without its labels."""
    out = tmp_path_factory.mktemp("web")
    cli("demo", "--out", out, "--db", _TEMPLATE)
    with open_database(_TEMPLATE) as conn:
        conn.execute("DELETE FROM label")
    return out / "demo-scene"


@pytest.fixture(scope="package")
def truth(scene):
    return pd.read_csv(scene / "labels.csv")


@pytest.fixture
def demo(server, scene):
    name = f"test_{uuid.uuid4().hex}"
    server.execute(f"CREATE DATABASE {name} TEMPLATE {_TEMPLATE}")
    with open_database(name) as conn:
        yield conn
    server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def site(demo):
    running = Server(demo.info.dbname)
    yield running
    running.stop()


@pytest.fixture(scope="package")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser, site):
    """Opens a page, in one person's browser or another's. No page may meet an error."""
    people, tabs, addresses = {}, [], []

    def opened(name, anchor="", person="one"):
        if person not in people:
            people[person] = browser.new_context(viewport={"width": 1600, "height": 900})
            people[person].on("request", lambda request: addresses.append(request.url))
        tabs.append(Tab(people[person], site.url, name, anchor))
        return tabs[-1]

    yield opened
    for context in people.values():
        context.close()
    assert [error for tab in tabs for error in tab.errors] == []
    assert all(f"http://127.0.0.1:{site.port}/" in address for address in addresses)
