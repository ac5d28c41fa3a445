"""Cameras, boxes and coordinate systems. Imports nothing else of ours."""
