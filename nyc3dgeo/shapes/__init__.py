"""The vehicle models and the rasteriser. Imports nothing else of ours but `geometry`."""
