CREATE OR REPLACE FUNCTION trace_passages()
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    WITH spaced AS (  -- a vehicle that comes back from round the block passes again
        SELECT *, odometer_m - lag(odometer_m) OVER along > 100 AND k - lag(k) OVER along > 1
                  OR trip <> lag(trip) OVER along AND time_s - lag(time_s) OVER along > 120
                      AS is_back,
               k - lag(k) OVER along = 1 AND trip = lag(trip) OVER along
                   AND place <> behind AS came_along
        FROM traced_waypoint
        WHERE street_id IS NOT NULL AND driven_s > 0
        WINDOW along AS (PARTITION BY vehicle_id, street_id, is_forward ORDER BY n)
    ), numbered AS (
        SELECT *, count(*) FILTER (WHERE is_back) OVER along AS visit
        FROM spaced
        WINDOW along AS (PARTITION BY vehicle_id, street_id, is_forward ORDER BY n)
    ), summed AS (
        SELECT vehicle_id, street_id, is_forward, min(seen_at) AS since, max(seen_at) AS until,
               sum(driven_m) AS driven_m,
               -- Between its own waypoints on this street; with only one, on either side of that.
               coalesce(sum(place <-> behind) FILTER (WHERE came_along)
                            / nullif(sum(behind_s) FILTER (WHERE came_along), 0),
                        sum(driven_m) / sum(driven_s)) AS speed_m_per_s,
               sum(driven_m * is_backing::int) > sum(driven_m) / 2 AS is_backing,
               -- A box that wavers adds up distance, but gets nowhere.
               max(driven_m) + (point(min(place[0]), min(place[1]))
                                <-> point(max(place[0]), max(place[1]))) AS extent_m,
               coalesce(sum(driven_m) FILTER (WHERE is_against), 0) AS against_m,
               -- The surest sighting, among those against the traffic if there are any.
               max(ARRAY[is_against::int, merit, sighting_id, place[0], place[1], error_m,
                         heading_deg - 360 * floor(heading_deg / 360), coalesce(fixed_camera_id, 0)])
                   AS best
        FROM numbered
        GROUP BY vehicle_id, street_id, is_forward, visit
    ), usual AS (
        SELECT street_id, is_forward, best[8] AS camera_id,
               percentile_cont(0.5) WITHIN GROUP (ORDER BY best[6]) AS error_m
        FROM summed
        WHERE best[8] > 0
        GROUP BY 1, 2, 3
    )
    INSERT INTO passage (
        vehicle_id, street_id, is_forward, is_backing, since, until, distance_m, speed_m_per_s,
        against_m, sighting_id, geom, error_m, heading_deg
    )
    SELECT vehicle_id, street_id, is_forward, is_backing, since, until, least(driven_m, extent_m),
           speed_m_per_s, least(against_m, extent_m), best[3],
           ST_Point(best[4], best[5], (SELECT srid FROM settings)), best[6], best[7]
    FROM summed s
    -- One waypoint in the middle of a turn may fit any of the streets that meet there.
    WHERE (since < until OR NOT EXISTS (
              SELECT FROM intersection i
              WHERE box(i.geom) @> point(best[4], best[5])
                AND ST_Distance(i.geom, ST_Point(best[4], best[5], ST_SRID(i.geom))) = 0
          ))
      -- Far from a fixed camera tracks break up. A piece that never comes where the others are
      -- seen best is part of a vehicle that is counted there.
      AND NOT EXISTS (
          SELECT FROM usual u
          WHERE (u.street_id, u.is_forward, u.camera_id) = (s.street_id, s.is_forward, best[8])
            AND best[6] > 2 * u.error_m AND s.against_m = 0
      )
    ORDER BY street_id, since;
END $$;
COMMENT ON FUNCTION trace_passages IS 'A step of trace_traffic: each drive along a street.';
