CREATE OR REPLACE FUNCTION survey_stops(of_source bigint)
RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    UPDATE stop s
    SET curb_m = (SELECT curb_m FROM curb_distance(s.geom, s.azimuth)),
        (sidewalk_share, sidewalk_reach_m) = (
            SELECT ST_Area(ST_Intersection(walk.geom, footprint_of(s))) / (s.length_m * s.width_m),
                   r.reach_m
            FROM (
                SELECT ST_Union(ST_Intersection(w.geom, ST_Expand(s.geom, 20))) AS geom
                FROM sidewalk w
                WHERE s.is_sure AND ST_Intersects(w.geom, footprint_of(s))
            ) walk, reach_into(s, walk.geom) r
        ),
        -- The next place ahead where it may have had to wait; either way, if its front is in doubt.
        junction_m = (
            SELECT min(ST_Distance(place.geom, s.geom))
            FROM (
                SELECT geom FROM intersection
                UNION ALL
                SELECT area FROM zone WHERE kind = 'crosswalk'
            ) place,
                offset_from(s.x, s.y, s.azimuth, ST_ClosestPoint(place.geom, s.geom)::point) AS at
            WHERE s.is_sure AND ST_DWithin(place.geom, s.geom, 100)
              AND (at[0] >= 0 OR s.heading_error_deg BETWEEN 90 AND 270)
              AND abs(at[1]) < 10 + abs(at[0]) / 4
        ),
        n_passing = (
            SELECT count(*) FROM (SELECT FROM vehicles_passing(s) LIMIT 5) few
            WHERE s.is_sure AND s.until_s - s.since_s >= 5
        )
    WHERE s.vehicle_id IN (SELECT id FROM vehicle WHERE source_id IS NOT DISTINCT FROM of_source);

    UPDATE stop s
    SET junction_m = junction_m - 12 * (  -- less what the vehicles that wait ahead take up
            SELECT count(*)
            FROM stops_near(s, s.junction_m) n
            WHERE abs(n.left_m) < 1.6 AND n.ahead_m BETWEEN 0 AND s.junction_m
              AND (other).since_s > s.since_s - 180
              AND ((other).until_s <= s.until_s + 15 OR NOT s.has_left AND (other).has_left)
        ),
        (is_in_line, n_leaving_with) = (
            SELECT count(*) FILTER (
                       WHERE abs(n.left_m) < 1.6 AND shares_most
                         AND abs(n.ahead_m) < (s.length_m + (other).length_m) / 2 + 10
                   ) > 0,
                   -- Not one that it held up for a moment, or boxed in at the curb.
                   count(*) FILTER (
                       WHERE s.has_left AND (other).has_left AND abs(n.left_m) < 5
                         AND abs((other).until_s - s.until_s) <= 10 AND shares_most
                         AND (abs(n.left_m) < 1.6 OR abs((other).since_s - s.since_s) < 30)
                   )
            FROM stops_near(s, 20) n, LATERAL (
                SELECT least((other).until_s, s.until_s) - greatest((other).since_s, s.since_s)
                       >= (s.until_s - s.since_s) / 2 AS shares_most
            ) both_there
            WHERE cos((other).azimuth - s.azimuth) > 0.7 OR s.heading_error_deg BETWEEN 90 AND 270
        )
    WHERE s.is_sure
      AND s.vehicle_id IN (SELECT id FROM vehicle WHERE source_id IS NOT DISTINCT FROM of_source);
    ANALYZE stop;
END $$;
COMMENT ON FUNCTION survey_stops IS
    'Measures the stops of one file of tracks, or of the photos if NULL, against their '
    'surroundings.';
