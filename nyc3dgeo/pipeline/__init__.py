"""Each stage: read from the database, compute, write back."""
