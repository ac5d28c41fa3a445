"""Cameras for photos that come without one. Arrays in, arrays out."""
