-- Vehicles across each count line and along each street, by direction, type and interval.
--
-- observed_s is the time for which the place was watched closely enough to see every vehicle. Where
-- it was and nothing passed, a row has no type and 0 vehicles. Where it was not, observed_s is NULL
-- and a row gives only those that happened to be seen.
WITH asked AS NOT MATERIALIZED (
    SELECT
        NULL::tstzrange AS during,        -- the time window
        NULL::geometry AS area,           -- with any SRID
        '1 hour'::interval AS every,      -- the interval; NULL for the whole window
        5::float AS min_m                 -- along a street, and twice error_m
), clock AS MATERIALIZED (
    SELECT nyc3dgeo.interval_edges(during, every) AS edges FROM asked
), place AS MATERIALIZED (
    SELECT z.id, true AS is_line, z.name, true AS two_way,
           nyc3dgeo.heading_of(z.geom) + 90 AS heading_deg, z.geom
    FROM asked, nyc3dgeo.zone z
    WHERE z.kind = 'count line' AND nyc3dgeo.is_in(z.geom, asked.area)
    UNION ALL
    SELECT s.id, false, s.name, s.two_way, nyc3dgeo.heading_of(s.geom), s.geom
    FROM asked, nyc3dgeo.streets_in(area) s
    WHERE s.id IN (SELECT street_id FROM nyc3dgeo.street_view)
      OR s.id IN (SELECT street_id FROM nyc3dgeo.passage)
), passing AS (
    SELECT c.zone_id AS id, true AS is_line, c.is_rightward AS is_forward, c.crossed_at AS moment,
           c.vehicle_id
    FROM asked, nyc3dgeo.crossing c
    WHERE nyc3dgeo.is_during(c.crossed_at, c.crossed_at, during)
      AND (area IS NULL OR c.zone_id = ANY(ARRAY(SELECT id FROM place WHERE is_line)))
    UNION ALL
    SELECT p.street_id, false, p.is_forward, p.since, p.vehicle_id
    FROM asked, nyc3dgeo.passage p
    WHERE nyc3dgeo.is_during(p.since, p.since, during)
      AND p.distance_m >= greatest(min_m, 2 * p.error_m)
      AND NOT (p.is_backing AND p.speed_m_per_s < 2.5 AND p.distance_m < 20)  -- to park
      AND (area IS NULL OR p.street_id = ANY(ARRAY(SELECT id FROM place WHERE NOT is_line)))
), counted AS (
    SELECT p.id, p.is_line, p.is_forward, nyc3dgeo.interval_of(p.moment, edges) AS slot, v.type,
           count(*) AS n_vehicles
    FROM clock, passing p JOIN nyc3dgeo.vehicle v ON v.id = p.vehicle_id
    GROUP BY 1, 2, 3, 4, 5
), observed AS (
    SELECT p.id, p.is_line, way.is_forward, t.slot, t.seconds, w.seen_share
    FROM asked, clock, place p, nyc3dgeo.watched(p.geom, during, true) w,
         nyc3dgeo.seconds_by_interval(w.spans, edges) t, (VALUES (true), (false)) way (is_forward)
)
SELECT row_number() OVER (ORDER BY NOT is_line, id, slot, NOT is_forward, c.type) AS id,
       edges[slot] AS interval_start, edges[slot + 1] AS interval_end,
       CASE WHEN is_line THEN 'count line' ELSE 'street' END AS unit,
       CASE WHEN is_line THEN id END AS zone_id, CASE WHEN NOT is_line THEN id END AS street_id,
       p.name, nyc3dgeo.compass(p.heading_deg + 180 * (NOT is_forward)::int) AS direction, c.type,
       coalesce(c.n_vehicles, 0) AS n_vehicles, o.seconds AS observed_s,
       coalesce(c.n_vehicles, 0) * 3600 / nullif(o.seconds, 0) AS per_hour, o.seen_share,
       ST_Multi(p.geom)::geometry(MultiLineString) AS geom
FROM clock, observed o FULL JOIN counted c USING (id, is_line, is_forward, slot)
JOIN place p USING (id, is_line)
-- A line that is mostly out of view cannot say that nothing crossed it.
WHERE c.n_vehicles > 0 OR (is_forward OR p.two_way) AND (NOT is_line OR o.seen_share >= 0.5)
ORDER BY 1;
