CREATE OR REPLACE FUNCTION is_in(place geometry, area geometry)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN area IS NULL OR ST_Intersects(place, on_map(area));
COMMENT ON FUNCTION is_in IS 'Whether a place touches an area with any SRID. NULL is everywhere.';
