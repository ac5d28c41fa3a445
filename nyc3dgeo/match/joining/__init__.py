"""From sightings to vehicles: which belong together, and what they say together."""
