"""People's labels: read, saved, listed, counted and exported."""
