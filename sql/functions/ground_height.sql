CREATE OR REPLACE FUNCTION ground_height(point geometry)
RETURNS double precision
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN (
    SELECT g.height_m
    FROM on_map(point) AS p, ground_sample(p) g
);
COMMENT ON FUNCTION ground_height IS
    'Ground elevation in metres, interpolated bilinearly. NULL outside the rasters and in their holes.';
