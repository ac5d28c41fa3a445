CREATE OR REPLACE FUNCTION trace_points()
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    still_m_per_s constant float = 0.5;
    -- Positions nearer together than this tell a direction poorly.
    corner_spacing_m constant float = 3;
BEGIN
    CREATE TEMPORARY TABLE traced_point AS
    WITH point AS (
        SELECT t.vehicle_id, t.sighting_id, w.id AS viewshed_id, w.camera_id IS NULL AS is_given,
               t.seen_at, date_part('epoch', t.seen_at) AS time_s, ST_X(t.geom) AS x,
               ST_Y(t.geom) AS y, t.error_m, t.heading_deg, t.heading_error_deg, t.speed_m_per_s,
               v.state = 'moving' AS moves, w.step_s, w.margin_s,
               t.speed_m_per_s < greatest(
                   still_m_per_s,
                   CASE WHEN w.camera_id IS NOT NULL THEN least(t.speed_error_m_per_s, 1) END
               ) AS is_slow,
               ST_Intersects(w.geom, t.geom) AS is_in_view,
               s.score * coalesce(s.visible_fraction, 1) ^ 2 / (0.5 + s.error_m) AS merit,
               greatest(w.longest_gap_s, 900) AS longest_stay_s,
               CASE WHEN w.camera_id IS NULL THEN greatest(60, 3 * w.step_s) ELSE 10 END
                   AS longest_leg_s
        FROM traced_vehicle v
        JOIN track_point t ON t.vehicle_id = v.id
        JOIN sighting s ON s.id = t.sighting_id
        LEFT JOIN photo p ON p.id = s.photo_id
        JOIN traced_viewshed w ON coalesce(w.camera_id, 0) = coalesce(p.camera_id, 0)
                              AND coalesce(w.sensor, '') = coalesce(s.sensor, '')
    ), leg AS (  -- from the point before
        SELECT *, row_number() OVER track AS n,
               time_s - lag(time_s) OVER track AS leg_s,
               point(x, y) <-> lag(point(x, y)) OVER track AS leg_m,
               lag(is_slow) OVER track AS was_slow,
               viewshed_id <> lag(viewshed_id) OVER track AS changes_view
        FROM point
        WINDOW track AS (PARTITION BY vehicle_id ORDER BY seen_at, sighting_id)
    ), judged AS (
        SELECT *, NOT is_still AND (
                   n = 1 OR coalesce(leg_s > longest_leg_s OR changes_view AND leg_m > 50, true)
               ) AS starts_trip
        FROM (
            -- A long silence ends a stop, unless it is the usual step of a file's track.
            SELECT *, n > 1 AND coalesce(leg_s <= longest_stay_s OR is_given AND coalesce(
                       leg_s <= 3 * least(lag(leg_s) OVER track, lead(leg_s) OVER track), true
                   ), true) AND (
                       NOT moves OR coalesce(
                           leg_m <= greatest(2, error_m)
                           AND (was_slow AND is_slow OR leg_m < still_m_per_s * leg_s)
                           -- Hidden in a queue, it is next seen as it pulls away.
                           OR NOT is_given AND was_slow AND leg_s >= 5 AND leg_m <= 4, false)
                   ) AS is_still
            FROM leg
            WINDOW track AS (PARTITION BY vehicle_id ORDER BY seen_at, sighting_id)
        ) each_leg
    ), counted AS (
        SELECT *, count(*) FILTER (WHERE NOT is_still) OVER so_far AS rest,
               count(*) FILTER (WHERE starts_trip) OVER so_far AS trip,
               coalesce(sum(speed_m_per_s * least(leg_s, 60)) OVER so_far, 0) AS odometer_m,
               is_still OR lead(is_still, 1, false) OVER so_far OR NOT moves AS rests,
               starts_trip OR lead(starts_trip, 1, true) OVER so_far
                   OR lag(is_still, 1, false) OVER so_far AND NOT is_still AS is_edge,
               -- A row of a file stands for the time halfway to its neighbours.
               CASE WHEN starts_trip OR changes_view THEN step_s ELSE leg_s END / 2 AS before_s,
               CASE WHEN lead(starts_trip OR changes_view, 1, true) OVER so_far THEN step_s
                    ELSE lead(leg_s) OVER so_far END / 2 AS after_s
        FROM judged
        WINDOW so_far AS (PARTITION BY vehicle_id ORDER BY seen_at, sighting_id
                          ROWS UNBOUNDED PRECEDING)
    ), cornered AS (
        SELECT *, is_edge OR floor(odometer_m / corner_spacing_m)
                             <> floor(lag(odometer_m) OVER track / corner_spacing_m) AS is_corner
        FROM counted
        WINDOW track AS (PARTITION BY vehicle_id ORDER BY seen_at, sighting_id)
    )
    SELECT vehicle_id, n, sighting_id, viewshed_id, seen_at, time_s, x, y, error_m, heading_deg,
           heading_error_deg, merit, odometer_m, rest, trip, before_s, after_s,
           CASE WHEN is_given AND margin_s = 0 THEN (before_s + after_s) / step_s ELSE 1 END
               AS n_looks,
           max(n) FILTER (WHERE is_corner) OVER so_far AS corner_n, moves, rests, is_in_view
    FROM cornered
    WINDOW so_far AS (PARTITION BY vehicle_id ORDER BY seen_at, sighting_id
                      ROWS UNBOUNDED PRECEDING);
    ANALYZE traced_point (vehicle_id, n, viewshed_id, moves, rests);
END $$;
COMMENT ON FUNCTION trace_points IS
    'A step of trace_traffic: numbers the rests, trips and corners along each track.';
