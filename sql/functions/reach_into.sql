CREATE OR REPLACE FUNCTION reach_into(s stop, area geometry)
RETURNS TABLE (reach_m float)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT away_m * CASE WHEN ST_Distance(area, s.geom) = 0 THEN 1 ELSE -1 END + (
        -- Its extent toward the edge, turned within its heading's error to make that least.
        SELECT min(s.length_m * cosd(deg) + s.width_m * sind(deg)) / 2
        FROM unnest(ARRAY[greatest(edge_deg - doubt_deg, 0), least(edge_deg + doubt_deg, 90)]) deg
    )
    FROM (SELECT ST_ClosestPoint(ST_Boundary(area), s.geom)::point AS p OFFSET 0) nearest,
         offset_from(s.x, s.y, s.azimuth, p) AS edge,
         LATERAL (
             SELECT p <-> point(s.x, s.y) AS away_m, least(s.heading_error_deg, 30) AS doubt_deg,
                    atan2d(abs(edge[1]) + 1e-9, abs(edge[0])) AS edge_deg
         ) seen;
END;
COMMENT ON FUNCTION reach_into IS
    'One row: how far a stopped vehicle would have to move to be clear of an area. Negative if '
    'it is.';
