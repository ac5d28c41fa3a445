import pytest

from tests.overlay.scene import Scene


@pytest.fixture
def scene(conn, tmp_path):
    return Scene(conn, tmp_path)
