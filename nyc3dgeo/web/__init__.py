"""`nyc3dgeo serve`: the pages on which people label, review and calibrate."""
