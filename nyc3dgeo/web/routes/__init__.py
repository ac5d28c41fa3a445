"""The calls that the pages make. Each parses, calls the pipeline, and answers."""
