"""Recognise a vehicle from another side, and join its sightings. Arrays in, arrays out."""
