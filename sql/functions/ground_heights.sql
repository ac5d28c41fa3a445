CREATE OR REPLACE FUNCTION ground_heights(xs double precision[], ys double precision[])
RETURNS double precision[]
LANGUAGE sql STABLE PARALLEL SAFE
RETURN ARRAY(
    SELECT g.height_m
    FROM unnest(xs, ys) WITH ORDINALITY AS p (x, y, ordinal)
    LEFT JOIN LATERAL ground_sample(ST_Point(p.x, p.y, (SELECT srid FROM settings))) g ON true
    ORDER BY p.ordinal
);
COMMENT ON FUNCTION ground_heights IS 'ground_height for many points in the CRS of the database.';
