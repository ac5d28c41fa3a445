"""A synthetic Manhattan crossing: its map, its traffic and its photos."""
