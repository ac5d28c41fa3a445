"""One reader for each format. Readers return plain data and never open a connection."""
