"""From boxes to vehicles on the ground. Arrays in, arrays out."""
