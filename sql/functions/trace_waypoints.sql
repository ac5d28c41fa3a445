CREATE OR REPLACE FUNCTION trace_waypoints()
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    srid constant int = (SELECT srid FROM settings);
BEGIN
    CREATE TEMPORARY TABLE traced_waypoint AS
    WITH kept AS (  -- the corners, and for each stop its middle at its first and last time
        SELECT p.vehicle_id, p.trip, p.n, p.sighting_id, p.seen_at, p.time_s, p.odometer_m,
               point(coalesce(s.x, p.x), coalesce(s.y, p.y)) AS place, p.error_m, p.merit,
               radians(p.heading_deg + w.north_deg) AS nose, p.heading_error_deg, w.north_deg,
               CASE WHEN w.is_continuous THEN w.camera_id END AS fixed_camera_id
        FROM traced_point p
        JOIN traced_viewshed w ON w.id = p.viewshed_id
        LEFT JOIN traced_stop s
               ON s.vehicle_id = p.vehicle_id AND p.n BETWEEN s.first_n AND s.last_n
        WHERE p.moves AND p.seen_at IS NOT NULL
          AND coalesce(p.n IN (s.first_n, s.last_n), p.n = p.corner_n)
    ), between_neighbours AS (
        SELECT *, row_number() OVER way AS k,
               lag(place, 1, place) OVER way AS behind, lead(place, 1, place) OVER way AS ahead,
               time_s - lag(time_s, 1, time_s) OVER way AS behind_s,
               lead(time_s, 1, time_s) OVER way - time_s AS ahead_s
        FROM kept
        WINDOW way AS (PARTITION BY vehicle_id, trip ORDER BY n)
    ), directed AS (
        SELECT *, ST_Point(place[0], place[1], srid) AS geom,
               CASE WHEN behind <> ahead THEN atan2(ahead[0] - behind[0], ahead[1] - behind[1])
                    ELSE nose END AS azimuth,
               -- Each stands for half of the way to its neighbours, and for no time at rest.
               ((place <-> behind) + (place <-> ahead)) / 2 AS driven_m,
               (behind_s * (place <> behind)::int + ahead_s * (place <> ahead)::int) / 2 AS driven_s
        FROM between_neighbours
        OFFSET 0
    )
    SELECT d.vehicle_id, d.trip, d.n, d.k, d.sighting_id, d.seen_at, d.time_s, d.odometer_m,
           d.place, d.behind, d.error_m, d.merit, d.behind_s, d.driven_m, d.driven_s, d.fixed_camera_id,
           s.street_id,
           cos(d.azimuth - s.street_azimuth) >= 0 AS is_forward,
           coalesce(s.heading_deg + 180 * (cos(d.azimuth - s.street_azimuth) < 0)::int,
                    degrees(d.azimuth) - d.north_deg) AS heading_deg,
           cos(d.azimuth - d.nose) < 0 OR d.heading_error_deg >= 90 AS is_backing,
           coalesce(NOT s.two_way AND cos(d.azimuth - s.street_azimuth) < cosd(135), false)
               AND d.driven_m > 0
               -- Not in a car park beside the street.
               AND EXISTS (
                   SELECT FROM road_surface r
                   WHERE box(r.geom) && box(d.geom) AND ST_Distance(r.geom, d.geom) = 0 OFFSET 0
               ) AS is_against
    FROM directed d
    LEFT JOIN LATERAL street_at(d.geom, d.azimuth, 0.5 + d.error_m) s ON true;
    ANALYZE traced_waypoint (vehicle_id, trip, n, street_id);

    INSERT INTO trip (vehicle_id, least_x, greatest_x, since_s, until_s, geom)
    SELECT vehicle_id, min(place[0]), max(place[0]), min(time_s), max(time_s),
           ST_MakeLine(ST_PointM(place[0], place[1], time_s, srid) ORDER BY n)
    FROM traced_waypoint
    GROUP BY vehicle_id, trip
    HAVING sum(driven_m) > 0;
END $$;
COMMENT ON FUNCTION trace_waypoints IS
    'A step of trace_traffic: each track thinned, matched to the streets, and kept as trips.';
