CREATE OR REPLACE FUNCTION trace_stops()
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    keeps_left constant boolean = (SELECT driving_side IS NOT DISTINCT FROM 'left' FROM settings);
BEGIN
    CREATE TEMPORARY TABLE traced_stop AS
    WITH rest AS (
        SELECT vehicle_id, min(n) AS first_n, max(n) AS last_n, min(time_s) AS since_s,
               max(time_s) AS until_s, point(avg(x), avg(y)) AS place, avg(error_m) AS error_m
        FROM traced_point
        WHERE rests
        GROUP BY vehicle_id, rest
    ), compared AS (  -- a box that wavers breaks one stop into several rests
        SELECT *, place <-> lag(place) OVER track < greatest(1.5, error_m / 2)
                  AND since_s - lag(until_s) OVER track < 30 AS goes_on
        FROM rest
        WINDOW track AS (PARTITION BY vehicle_id ORDER BY first_n)
    ), stay AS (
        SELECT vehicle_id, min(first_n) AS first_n, max(last_n) AS last_n
        FROM (
            SELECT *, count(*) FILTER (WHERE goes_on IS NOT true)
                          OVER (PARTITION BY vehicle_id ORDER BY first_n) AS number
            FROM compared
        ) numbered
        GROUP BY vehicle_id, number
    ), summed AS (
        SELECT s.vehicle_id, s.first_n, s.last_n, min(p.seen_at) AS since, max(p.seen_at) AS until,
               count(*) AS n_sightings, avg(p.x) AS x, avg(p.y) AS y, avg(p.error_m) AS error_m,
               atan2d(sum(sind(p.heading_deg)), sum(cosd(p.heading_deg))) AS heading_deg,
               avg(p.heading_error_deg) AS heading_error_deg, bool_or(p.moves) AS moves,
               point(min(p.x), min(p.y)) <-> point(max(p.x), max(p.y)) AS extent_m,
               min(p.trip) AS trip, bool_or(p.is_in_view) AS is_in_view,
               max(ARRAY[p.merit, p.sighting_id, p.viewshed_id]) AS best
        FROM stay s
        JOIN traced_point p ON p.vehicle_id = s.vehicle_id AND p.n BETWEEN s.first_n AND s.last_n
        WHERE p.rests
        GROUP BY s.vehicle_id, s.first_n, s.last_n
    )
    SELECT s.*, centre AS geom, w.margin_s, on_street.street_id,
           side.is_on_right, w.north_deg,
           -- With no heading of its own it lies along the street or an edge, and faces the way
           -- that it came or that its side of the street goes.
           coalesce(own_azimuth, axis + pi() * CASE
               WHEN s.moves THEN cos(axis - radians(s.heading_deg + w.north_deg)) < 0
               ELSE coalesce(on_street.two_way AND side.is_on_right = keeps_left, false) END::int,
               radians(s.heading_deg + w.north_deg)) AS azimuth,
           degrees(acos(abs(cos(on_street.street_azimuth - own_azimuth)))) AS skew_deg
    FROM summed s
    JOIN traced_viewshed w ON w.id = s.best[3]::bigint
    CROSS JOIN ST_Point(s.x, s.y, ST_SRID(w.geom)) AS centre
    -- An error of 360 degrees says that not even the axis is known.
    CROSS JOIN LATERAL (
        SELECT CASE WHEN s.heading_error_deg < 270 THEN radians(s.heading_deg + w.north_deg) END
    ) known (own_azimuth)
    LEFT JOIN LATERAL street_at(centre, own_azimuth, 0) on_street ON true
    CROSS JOIN LATERAL (
        SELECT (offset_from(s.x, s.y, on_street.street_azimuth,
                            ST_StartPoint(on_street.geom)::point))[1] > 0 AS is_on_right,
               coalesce(own_azimuth, on_street.street_azimuth, edge_azimuth(centre)) AS axis
    ) side
    WHERE NOT s.moves OR s.until - s.since >= '1 s'
       -- A crawl is slow all the time, but gets somewhere.
       AND s.extent_m < greatest(4, 3 * s.error_m, 0.1 * date_part('epoch', s.until - s.since));
    ANALYZE traced_stop (vehicle_id);

    WITH trip_end AS (
        SELECT vehicle_id, trip, min(n) AS first_n, max(n) AS last_n
        FROM traced_point
        WHERE vehicle_id IN (SELECT vehicle_id FROM traced_stop)
        GROUP BY vehicle_id, trip
    )
    INSERT INTO stop (
        vehicle_id, sighting_id, n_sightings, since, until, since_s, until_s, margin_s, is_sure,
        has_arrived, has_left, x, y, geom, azimuth, heading_deg, heading_error_deg, error_m,
        length_m, width_m, street_id, is_on_right, skew_deg, is_in_view
    )
    SELECT s.vehicle_id, s.best[2], s.n_sightings, s.since, s.until, date_part('epoch', s.since),
           date_part('epoch', s.until), s.margin_s, v.state <> 'unknown', s.first_n > t.first_n,
           s.last_n < t.last_n, s.x, s.y, s.geom, s.azimuth,
           mod((degrees(s.azimuth) - s.north_deg + 720)::numeric, 360),
           s.heading_error_deg, s.error_m, v.length_m, v.width_m, s.street_id, s.is_on_right, s.skew_deg, s.is_in_view
    FROM traced_stop s
    JOIN traced_vehicle v ON v.id = s.vehicle_id
    JOIN trip_end t ON (t.vehicle_id, t.trip) = (s.vehicle_id, s.trip)
    ORDER BY s.since, s.vehicle_id;
END $$;
COMMENT ON FUNCTION trace_stops IS 'A step of trace_traffic: where and when each vehicle stood.';
