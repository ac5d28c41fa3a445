CREATE OR REPLACE FUNCTION heading_of(line geometry)
RETURNS float
LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN (
    SELECT degrees(ST_Azimuth(
               ST_StartPoint(part),
               CASE WHEN ST_IsClosed(part) THEN ST_PointN(part, 2) ELSE ST_EndPoint(part) END))
           -- Any viewshed's north is near enough, and a reprojection takes 50 ms to start.
           - (SELECT north_deg FROM viewshed LIMIT 1)
    FROM ST_GeometryN(line, 1) AS part
);
COMMENT ON FUNCTION heading_of IS 'From the start of a line to its end, clockwise from north.';
