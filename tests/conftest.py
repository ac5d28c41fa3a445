from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """Real data that is not ours to ship, in a folder beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is absent")
    return folder
