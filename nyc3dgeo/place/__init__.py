"""From boxes to vehicles on the ground. Arrays in, arrays out."""

CONFIDENT = 0.5  # the least score of a sighting that counts
