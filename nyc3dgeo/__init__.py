"""Turn street photos into vehicles on the map."""

__version__ = "0.1.0"
