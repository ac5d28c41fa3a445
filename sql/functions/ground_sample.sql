-- The set-returning functions hold the logic. PostgreSQL inlines them into a LATERAL join, so
-- score_hypotheses runs as one plan, while the public functions wrap them for a single value.
CREATE OR REPLACE FUNCTION ground_sample(point geometry)
RETURNS TABLE (height_m double precision)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT height_m
    FROM (
        SELECT ST_Value(t.rast, 1, point, true, 'bilinear') AS height_m, t.cell_m, t.id
        FROM elevation_tile t
        WHERE box(t.geom) && box(point)
        OFFSET 0  -- samples each tile once, not again for the filter below
    ) samples
    WHERE height_m IS NOT NULL
    ORDER BY cell_m, id DESC
    LIMIT 1;
END;
COMMENT ON FUNCTION ground_sample IS
    'The ground height from the finest raster that has a value at the point; no row if none has.';
