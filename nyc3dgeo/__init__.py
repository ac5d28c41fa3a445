"""Turn street photos into vehicles on the map."""
