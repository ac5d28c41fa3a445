CREATE OR REPLACE FUNCTION traffic_deviation(footprint geometry, heading_deg double precision)
RETURNS double precision
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN (
    SELECT d.deviation_deg
    FROM on_map(footprint) AS f, ST_Centroid(f) AS centre, least_deviation(f, centre, heading_deg) d
);
COMMENT ON FUNCTION traffic_deviation IS
    'Least angle in degrees between a true heading and a lawful direction at the footprint. '
    'NULL outside the mapped area.';
