CREATE OR REPLACE FUNCTION road_coverage(footprint geometry)
RETURNS double precision
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN (
    SELECT r.coverage
    FROM on_map(footprint) AS f, road_share(f) r
);
COMMENT ON FUNCTION road_coverage IS
    'Share of the footprint on the road, from 0 to 1. NULL outside the mapped area.';
