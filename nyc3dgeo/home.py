"""The folder that holds the embedded server and the converted models."""

import os
from pathlib import Path

import platformdirs

# For root the server runs as another user, who cannot enter root's own home.
ROOT_HOME = Path("/var/lib/nyc3dgeo")


def home() -> Path:
    chosen = os.environ.get("NYC3DGEO_HOME")
    if chosen:
        return Path(chosen).expanduser().resolve()
    return ROOT_HOME if os.geteuid() == 0 else platformdirs.user_data_path("nyc3dgeo")
