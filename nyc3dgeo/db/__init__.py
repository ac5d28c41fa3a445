"""PostGIS: the embedded server, connections, tables and bulk writes."""
