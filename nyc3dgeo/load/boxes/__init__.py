"""Boxes in photos, as labelling tools and detectors write them. A reader for each format."""
