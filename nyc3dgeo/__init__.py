"""Turn street photos into vehicles on the map."""

from nyc3dgeo.errors import Nyc3dgeoError
lazy from nyc3dgeo.api import Database

__all__ = ["Database", "Nyc3dgeoError"]
__version__ = "0.1.0"
