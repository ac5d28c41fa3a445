"""Exports, overlays and the report."""
