"""Exports, overlays and the report."""

# How many photos a QGIS project carries, besides those of offences.
MOST_PICTURES = 1000
