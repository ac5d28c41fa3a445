CREATE OR REPLACE FUNCTION trace_presence()
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM presence
    WHERE viewshed_id NOT IN (SELECT id FROM viewshed EXCEPT SELECT id FROM traced_viewshed);
    INSERT INTO presence (vehicle_id, viewshed_id, street_id, seen_at, x, y, n_looks)
    SELECT p.vehicle_id, p.viewshed_id, coalesce(s.street_id, w.street_id, 0),
           p.seen_at + CASE WHEN n_parts = 1 THEN 0
                            ELSE (part - 0.5) / n_parts * (p.before_s + p.after_s) - p.before_s
                       END * interval '1 s',
           coalesce(s.x, p.x), coalesce(s.y, p.y), p.n_looks / n_parts
    FROM traced_point p
    LEFT JOIN traced_stop s ON s.vehicle_id = p.vehicle_id AND p.n BETWEEN s.first_n AND s.last_n
    LEFT JOIN traced_waypoint w ON (w.vehicle_id, w.n) = (p.vehicle_id, p.corner_n)
    -- A row that stands for a long time is spread over it.
    CROSS JOIN LATERAL (SELECT least(ceil(p.n_looks / 10), 100)::int AS n_parts) parts
    CROSS JOIN LATERAL (SELECT generate_series(1, n_parts) AS part) each_part
    WHERE p.is_in_view
    ORDER BY 3, 4;  -- one street's day then lies on few pages
END $$;
COMMENT ON FUNCTION trace_presence IS 'A step of trace_traffic: each sighting, by street.';
