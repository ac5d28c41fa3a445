"""The map as a camera sees it, pixel by pixel."""
