CREATE OR REPLACE FUNCTION streets_in(area geometry)
RETURNS SETOF street
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT * FROM street WHERE area IS NULL
    UNION ALL
    SELECT (s).* FROM (
        SELECT s, inside_m, max(inside_m) OVER () AS longest_m
        FROM street s, ST_Length(ST_Intersection(s.geom, on_map(area))) AS inside_m
        WHERE ST_Intersects(s.geom, on_map(area))
    ) touching
    WHERE inside_m >= least(ST_Length((s).geom) / 2, 25, longest_m);
END;
COMMENT ON FUNCTION streets_in IS
    'The streets that run in an area, not those that only cross its edge.';
