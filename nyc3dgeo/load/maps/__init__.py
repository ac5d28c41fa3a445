"""Readers of map layers and elevation."""
