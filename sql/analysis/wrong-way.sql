-- Vehicles that drove against every lawful direction.
--
-- The direction is that of travel, so a front taken for a rear flags nothing. A lawful lane gets
-- the benefit of the doubt within error_m, and backing slowly, as into a space, is no offence. A
-- vehicle that only faces the wrong way is listed on request, where its front is certain.
WITH asked AS NOT MATERIALIZED (
    SELECT
        NULL::tstzrange AS during,  -- the time window
        NULL::geometry AS area,     -- with any SRID
        NULL::interval AS every,    -- the interval; NULL for the whole window
        5::float AS min_m,          -- it must go this far, and twice error_m
        20::float AS backing_m,     -- backing slowly is lawful up to this far
        5::float AS max_error_m,    -- a less certain place is never flagged
        false::boolean AS standing  -- also list those that only face the wrong way
), clock AS MATERIALIZED (
    SELECT nyc3dgeo.interval_edges(during, every) AS edges FROM asked
), against AS (
    SELECT p.*, p.since - lag(p.until) OVER track > '30 s' AS is_another
    FROM asked, nyc3dgeo.passage p
    WHERE p.against_m > 0 AND p.against_m >= p.distance_m / 2 AND p.error_m <= max_error_m
    WINDOW track AS (PARTITION BY p.vehicle_id ORDER BY p.since)
), run AS (  -- over several streets, it is one offence
    SELECT vehicle_id, min(since) AS since, max(until) AS until, sum(against_m) AS distance_m,
           bool_and(is_backing AND speed_m_per_s < 2.5) AS is_backing,
           (array_agg(id ORDER BY error_m, against_m DESC))[1] AS surest_id
    FROM (
        SELECT *, count(*) FILTER (WHERE is_another)
                      OVER (PARTITION BY vehicle_id ORDER BY since) AS number
        FROM against
    ) numbered
    GROUP BY vehicle_id, number
), flagged AS (
    SELECT r.vehicle_id, r.since, r.until, r.distance_m, p.heading_deg, p.street_id, p.error_m,
           p.sighting_id, p.geom
    FROM asked, run r JOIN nyc3dgeo.passage p ON p.id = r.surest_id
    WHERE r.distance_m >= greatest(min_m, 2 * p.error_m)
      AND NOT (r.is_backing AND r.distance_m < backing_m)
      AND nyc3dgeo.is_during(r.since, r.until, during)
      AND (area IS NULL OR EXISTS (
          SELECT FROM nyc3dgeo.trip t
          WHERE t.vehicle_id = r.vehicle_id AND nyc3dgeo.is_in(ST_LocateBetween(
              t.geom, date_part('epoch', r.since), date_part('epoch', r.until)), area)))
    UNION ALL
    SELECT s.vehicle_id, s.since, s.until, 0, s.heading_deg, s.street_id, s.error_m, s.sighting_id,
           s.geom
    FROM asked, nyc3dgeo.stop s, nyc3dgeo.street_at(s.geom, s.azimuth, 0.5 + s.error_m) lane
    WHERE standing AND NOT s.has_arrived AND NOT s.has_left AND s.error_m <= max_error_m
      AND nyc3dgeo.is_during(s.since, s.until, during) AND nyc3dgeo.is_in(s.geom, area)
      AND NOT lane.two_way AND nyc3dgeo.road_coverage(nyc3dgeo.footprint_of(s)) > 0.5
      AND acosd(cos(s.azimuth - lane.street_azimuth)) - s.heading_error_deg > 110
)
SELECT row_number() OVER (ORDER BY f.since, f.vehicle_id) AS id,
       edges[slot] AS interval_start, edges[slot + 1] AS interval_end,
       f.vehicle_id, e.track, e.type, e.colour, st.name AS street, f.since, f.until,
       date_part('epoch', f.until - f.since) AS duration_s, f.distance_m, f.heading_deg,
       f.error_m, e.photo, f.sighting_id, ST_X(lonlat) AS lon, ST_Y(lonlat) AS lat,
       f.geom::geometry(Point) AS geom
FROM asked, clock, flagged f
CROSS JOIN LATERAL (SELECT * FROM nyc3dgeo.evidence(f.sighting_id) LIMIT 1) e
LEFT JOIN nyc3dgeo.street st ON st.id = f.street_id,
     nyc3dgeo.interval_of(greatest(f.since, lower(during)), edges) AS slot,
     ST_Transform(f.geom, 4326) AS lonlat
ORDER BY 1;
