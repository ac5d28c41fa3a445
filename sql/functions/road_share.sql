CREATE OR REPLACE FUNCTION road_share(footprint geometry)
RETURNS TABLE (coverage double precision)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT coalesce(
        -- least() would skip a NULL; rounding can take the sum a hair past 1.
        float8smaller(sum(
            CASE WHEN ST_Covers(r.geom, footprint) THEN ST_Area(footprint)
                 ELSE ST_Area(ST_Intersection(r.geom, footprint)) END
        ) / nullif(ST_Area(footprint), 0), 1),
        (SELECT 0 FROM mapped_area a
         WHERE a.cue = 'coverage' AND ST_Intersects(a.geom, footprint) AND ST_Area(footprint) > 0
         LIMIT 1)
    )
    FROM road_surface r
    WHERE ST_Intersects(r.geom, footprint);
END;
COMMENT ON FUNCTION road_share IS
    'One row: the share of the footprint that is road (NYC3DCars, equation 4). NULL where unmapped.';
