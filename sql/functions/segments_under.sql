CREATE OR REPLACE FUNCTION segments_under(centre geometry)
RETURNS TABLE (geom geometry, heading_deg double precision, two_way boolean)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH within AS (
        SELECT s.geom, s.heading_deg, s.two_way
        FROM road_segment s
        WHERE box(s.zone) && box(centre) AND ST_Distance(s.zone, centre) = 0
    )
    SELECT * FROM within
    UNION ALL (
        SELECT s.geom, s.heading_deg, s.two_way
        FROM road_segment s
        WHERE NOT EXISTS (SELECT FROM within)
          AND EXISTS (
              SELECT FROM mapped_area a WHERE a.cue = 'direction' AND ST_Intersects(a.geom, centre)
          )
        ORDER BY s.geom <-> centre
        LIMIT 1
    );
END;
COMMENT ON FUNCTION segments_under IS
    'The street segments whose carriageway holds the point, or else the nearest. None where unmapped.';
