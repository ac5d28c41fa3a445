CREATE OR REPLACE FUNCTION edge_azimuth(centre geometry)
RETURNS float
LANGUAGE sql STABLE PARALLEL SAFE
RETURN (
    SELECT ST_Azimuth(ST_StartPoint(edge.geom), ST_EndPoint(edge.geom))
    FROM (
        SELECT geom FROM roadbed
        UNION ALL
        SELECT geom FROM sidewalk
        UNION ALL
        SELECT area FROM zone WHERE kind NOT IN ('count line', 'crosswalk')
    ) shape, ST_DumpSegments(ST_Intersection(ST_Boundary(shape.geom), ST_Expand(centre, 12))) edge
    WHERE shape.geom && ST_Expand(centre, 12)
    -- The long side of a lane, not its end.
    ORDER BY ST_Distance(edge.geom, centre) - least(ST_Length(edge.geom), 10)
    LIMIT 1
);
COMMENT ON FUNCTION edge_azimuth IS 'The grid azimuth of the curb or lane near a point, if any.';
