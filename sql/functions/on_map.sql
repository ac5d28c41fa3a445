-- IMMUTABLE lets the planner fold it. Setting the CRS drops and recreates every function.
CREATE OR REPLACE FUNCTION on_map(shape geometry)
RETURNS geometry
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN (
    SELECT CASE WHEN ST_SRID(shape) = 0 THEN ST_SetSRID(shape, srid) ELSE ST_Transform(shape, srid) END
    FROM settings
);
COMMENT ON FUNCTION on_map IS
    'The geometry in the CRS of the database. One with no SRID is taken to be in it already.';
