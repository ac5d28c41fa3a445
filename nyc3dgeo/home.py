"""The folder that holds the embedded server and the converted models."""

import os
from pathlib import Path

import platformdirs


def home() -> Path:
    chosen = os.environ.get("NYC3DGEO_HOME")
    if chosen:
        return Path(chosen).expanduser().resolve()
    if os.geteuid() == 0:
        # The server then runs as another user, who cannot enter root's home.
        return Path("/var/lib/nyc3dgeo")
    return platformdirs.user_data_path("nyc3dgeo")
