-- Vehicles that stood in the lane outside the curb lane, and for how long.
--
-- One is flagged after a minute beside a parked vehicle or while traffic passes, and sooner if both
-- hold. It needs a real curb: a roadbed, sidewalks or a curb zone. A queue is not flagged: vehicles
-- that drive off together, or that wait in line or before a junction no longer than a light lasts.
WITH asked AS NOT MATERIALIZED (
    SELECT
        NULL::tstzrange AS during,    -- the time window
        NULL::geometry AS area,       -- with any SRID
        NULL::interval AS every,      -- the interval; NULL for the whole window
        60::float AS min_s,           -- beside a parked vehicle, or while traffic passes
        20::float AS min_both_s,      -- beside a parked vehicle while traffic passes
        2::integer AS min_passing,    -- this many vehicles are traffic, up to 5
        2.5::float AS curb_lane_m,    -- the curb lane holds a centre this near to the curb
        120::float AS parked_s,       -- standing this long is parking anywhere
        30::float AS queue_m,         -- a stop this near to a junction ahead may be a wait
        180::float AS longest_red_s,  -- no light holds a vehicle longer
        2.5::float AS max_error_m     -- a less certain place is never flagged
), clock AS MATERIALIZED (
    SELECT nyc3dgeo.interval_edges(during, every) AS edges FROM asked
), in_lane AS (
    SELECT s AS stop, s.until_s - s.since_s AS stood_s, s.n_passing >= min_passing AS is_passed
    FROM asked, nyc3dgeo.stop s
    WHERE s.is_sure AND s.until_s - s.since_s >= least(min_s, min_both_s)
      AND nyc3dgeo.is_during(s.since, s.until, during) AND nyc3dgeo.is_in(s.geom, area)
      -- Wherever it is within its error, it is not against the curb.
      AND s.curb_m > curb_lane_m AND s.curb_m - s.error_m > s.width_m / 2 + 0.5
      AND s.error_m <= max_error_m
      AND coalesce(s.skew_deg < 35, true)  -- not in a bay at an angle
      AND s.n_leaving_with < CASE WHEN s.until_s - s.since_s <= longest_red_s THEN 1 ELSE 2 END
), neighboured AS (
    SELECT l.*, beside.seconds AS beside_s, beside.vehicle_id AS beside_vehicle_id,
           (SELECT count(*) FROM nyc3dgeo.stops_near(l.stop, 24) n
            WHERE abs(n.left_m) < 1.6 AND (other).until_s - (other).since_s >= l.stood_s / 2
           ) >= 2 AS is_in_row
    FROM asked, in_lane l, LATERAL (
        SELECT coalesce(max(shared_s), 0) AS seconds,
               (max(ARRAY[shared_s, (other).vehicle_id]))[2]::bigint AS vehicle_id
        FROM nyc3dgeo.stops_near(l.stop, 10) n,
             LATERAL (SELECT least((other).until_s, (l.stop).until_s)
                             - greatest((other).since_s, (l.stop).since_s) AS shared_s) both_there
        WHERE nyc3dgeo.is_parked(other, curb_lane_m, parked_s)
          AND (other).curb_m < (l.stop).curb_m - 1
          AND abs(n.left_m) BETWEEN 1.2 AND 4.5
          AND abs(n.ahead_m) < ((l.stop).length_m + (other).length_m) / 2
    ) beside
), flagged AS (
    SELECT (stop).*, beside_vehicle_id
    FROM asked, neighboured
    WHERE CASE WHEN stood_s <= longest_red_s AND ((stop).junction_m <= queue_m / 2 OR is_in_row)
                   THEN false
               WHEN stood_s <= longest_red_s AND ((stop).junction_m <= queue_m OR (stop).is_in_line)
                   THEN is_passed AND beside_s >= min_s
               WHEN beside_s >= min_s OR is_passed AND beside_s >= min_both_s THEN true
               -- With none beside it, not in a parking lane that a bike lane parts from the curb.
               ELSE is_passed AND stood_s >= min_s AND (stop).curb_m < curb_lane_m + 4
                    AND NOT is_in_row END
)
SELECT row_number() OVER (ORDER BY f.since, f.vehicle_id) AS id,
       edges[slot] AS interval_start, edges[slot + 1] AS interval_end,
       f.vehicle_id, e.track, e.type, e.colour, st.name AS street, f.since, f.until,
       date_part('epoch', f.until - f.since) AS duration_s, f.beside_vehicle_id, f.n_passing,
       f.curb_m, f.n_sightings,
       f.error_m, e.photo, f.sighting_id, ST_X(lonlat) AS lon, ST_Y(lonlat) AS lat,
       f.geom::geometry(Point) AS geom
FROM asked, clock, flagged f
CROSS JOIN LATERAL (SELECT * FROM nyc3dgeo.evidence(f.sighting_id) LIMIT 1) e
LEFT JOIN nyc3dgeo.street st ON st.id = f.street_id,
     nyc3dgeo.interval_of(greatest(f.since, lower(during)), edges) AS slot,
     ST_Transform(f.geom, 4326) AS lonlat
ORDER BY 1;
