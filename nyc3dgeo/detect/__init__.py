"""Find vehicles in a photo, and tell their viewpoint and type. Arrays in, arrays out."""
