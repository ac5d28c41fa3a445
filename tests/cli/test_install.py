import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

CHECKOUT = Path(__file__).parents[2]


@pytest.mark.slow
def test_the_wheel_runs_the_demo_outside_the_checkout(db, tmp_path):
    def run(*command):
        subprocess.run(command, cwd=tmp_path, check=True)

    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", CHECKOUT)
    run(sys.executable, "-m", "venv", "new")
    (wheel,) = tmp_path.glob("*.whl")
    run("new/bin/pip", "install", "--quiet", "--constraint", CHECKOUT / "constraints.txt", wheel)

    run("new/bin/nyc3dgeo", "demo", "--out", "out", "--db", db)

    assert len(pd.read_csv(tmp_path / "out/sightings.csv")) > 100
    assert (tmp_path / "out/report.html").stat().st_size > 100_000
