CREATE OR REPLACE FUNCTION curb_distance(centre geometry, azimuth float)
RETURNS TABLE (curb_m float)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH across AS MATERIALIZED (
        SELECT ST_MakeLine(ST_Translate(centre, -15 * cos(azimuth), 15 * sin(azimuth)),
                           ST_Translate(centre, 15 * cos(azimuth), -15 * sin(azimuth))) AS line
    ), paved AS (  -- in metres along that line, with the seams between polygons closed
        SELECT unnest(range_agg(numrange((least(a, b) - 0.02)::numeric,
                                         (greatest(a, b) + 0.02)::numeric))) AS stretch
        FROM across, road_surface r,
             ST_Dump(ST_CollectionExtract(ST_Intersection(r.geom, line), 2)) part,
             LATERAL (SELECT 30 * ST_LineLocatePoint(line, ST_StartPoint(part.geom)) - 15,
                             30 * ST_LineLocatePoint(line, ST_EndPoint(part.geom)) - 15) ends (a, b)
        -- Without a roadbed the surface is widened centrelines, whose edges are a guess.
        WHERE box(r.geom) && box(line) AND EXISTS (SELECT FROM roadbed)
    )
    SELECT least(
        -- A curb that the user drew is a line, or the lane beside it. It tells nothing of the
        -- street's other side, so it reaches only over the second lane.
        (SELECT min(from_curb_m)
         FROM across, zone z, ST_Distance(z.geom, centre) AS away_m, LATERAL (
             SELECT CASE WHEN ST_Dimension(z.geom) = 1 THEN away_m
                         WHEN away_m = 0 THEN 0 ELSE 2.4 + away_m END AS from_curb_m
         ) lane
         WHERE z.kind = 'curb' AND ST_Intersects(z.geom, line) AND from_curb_m < 5.3),
        coalesce(
            (SELECT max(least(-lower(stretch), upper(stretch)))::float - 0.02 FROM paved),
            (SELECT min(ST_Distance(w.geom, centre))
             FROM across, sidewalk w WHERE ST_Intersects(w.geom, line))
        )
    );
END;
COMMENT ON FUNCTION curb_distance IS
    'One row: metres from a point to the nearer curb, across a vehicle''s axis. Negative off the '
    'road, and NULL where no real curb is known.';
