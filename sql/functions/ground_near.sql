CREATE OR REPLACE FUNCTION ground_near(point geometry)
RETURNS double precision
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN coalesce(
    (SELECT g.height_m FROM ground_sample(point) g),
    (SELECT ST_NearestValue(t.rast, ST_ClosestPoint(t.geom, point))
     FROM elevation_tile t
     WHERE ST_DWithin(t.geom, point, 200)
     ORDER BY t.geom <-> point
     LIMIT 1)
);
COMMENT ON FUNCTION ground_near IS
    'The ground at a camera. One in a hole of the raster, or just outside it, gets the nearest height.';
