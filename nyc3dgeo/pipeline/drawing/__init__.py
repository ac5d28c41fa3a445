"""The steps of `overlay`: which photos, what is around them, and where the images go."""
