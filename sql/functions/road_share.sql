CREATE OR REPLACE FUNCTION road_share(footprint geometry)
RETURNS TABLE (coverage double precision)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT coalesce(
        -- To seven places, so that a footprint wholly on the road gives exactly 1.
        round(paved.area_m2 / nullif(own.area_m2, 0) * 1e7) / 1e7,
        (SELECT 0 FROM mapped_area a
         WHERE a.cue = 'coverage' AND ST_Intersects(a.geom, footprint) AND own.area_m2 > 0
         LIMIT 1)
    )
    FROM squared_up(footprint) own, LATERAL (
        SELECT nullif(sum(ST_Area(
            -- In its own axes a rectangle clips ten times faster than a general overlay.
            CASE WHEN own.is_rectangle THEN ST_ClipByBox2D(
                     ST_Affine(r.geom, own.cos, own.sin, -own.sin, own.cos, 0, 0), own.box)
                 ELSE ST_Intersection(r.geom, footprint) END
        )), 0) AS area_m2
        FROM road_surface r
        WHERE box(r.geom) && box(footprint)
    ) paved;
END;
COMMENT ON FUNCTION road_share IS
    'One row: the share of the footprint that is road (NYC3DCars, equation 4). NULL where unmapped.';
