CREATE OR REPLACE FUNCTION trace_journeys()
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    WITH traveller AS (
        SELECT vehicle_id FROM traced_point
        WHERE moves AND (SELECT count(*) > 1 FROM traced_viewshed)
        GROUP BY vehicle_id
        HAVING min(viewshed_id) <> max(viewshed_id)
    ), spaced AS (
        SELECT *, time_s - lag(time_s) OVER in_view > 60 AND n - lag(n) OVER in_view > 1 AS is_back
        FROM traced_point JOIN traveller USING (vehicle_id)
        WHERE seen_at IS NOT NULL
        WINDOW in_view AS (PARTITION BY vehicle_id, viewshed_id ORDER BY n)
    ), visit AS (
        SELECT vehicle_id, viewshed_id, min(n) AS first_n, max(n) AS last_n
        FROM (
            SELECT *, count(*) FILTER (WHERE is_back)
                          OVER (PARTITION BY vehicle_id, viewshed_id ORDER BY n) AS number
            FROM spaced
        ) numbered
        GROUP BY vehicle_id, viewshed_id, number
    ), hop AS (
        SELECT vehicle_id, first_n AS to_n,
               -- Where two views overlap, it runs from the first sight of each.
               CASE WHEN lag(last_n) OVER track < first_n THEN lag(last_n) OVER track
                    ELSE lag(first_n) OVER track END AS from_n
        FROM visit
        WINDOW track AS (PARTITION BY vehicle_id ORDER BY first_n)
    )
    INSERT INTO journey (
        vehicle_id, from_viewshed_id, to_viewshed_id, from_sighting_id, to_sighting_id,
        departed_at, arrived_at, geom
    )
    SELECT h.vehicle_id, a.viewshed_id, b.viewshed_id, a.sighting_id, b.sighting_id, a.seen_at,
           b.seen_at, ST_MakeLine(ST_Point(a.x, a.y, srid), ST_Point(b.x, b.y, srid))
    FROM hop h
    JOIN traced_point a ON (a.vehicle_id, a.n) = (h.vehicle_id, h.from_n)
    JOIN traced_point b ON (b.vehicle_id, b.n) = (h.vehicle_id, h.to_n)
    JOIN traced_viewshed va ON va.id = a.viewshed_id
    JOIN traced_viewshed vb ON vb.id = b.viewshed_id
    LEFT JOIN camera ca ON ca.id = va.camera_id
    LEFT JOIN camera cb ON cb.id = vb.camera_id
    CROSS JOIN (SELECT srid FROM settings) map
    -- Each photo from a moving platform has a camera of its own, a step from the last.
    WHERE b.seen_at > a.seen_at AND coalesce(ST_Distance(ca.geom, cb.geom) > 30, true);
END $$;
COMMENT ON FUNCTION trace_journeys IS 'A step of trace_traffic: each hop from camera to camera.';
