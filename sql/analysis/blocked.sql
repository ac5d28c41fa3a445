-- The share of the observed time for which each zone was blocked, and each event.
--
-- Rows of the unit zone give the shares, and rows of the unit event the vehicles. Any stopped
-- vehicle blocks, except a bus in a bus lane or at a bus stop. doubtful_share is the further time
-- for which one may have: it was within its error_m of being clear, or not known to be stationary.
-- A zone that nothing saw has one row, with no shares.
WITH asked AS NOT MATERIALIZED (
    SELECT
        NULL::tstzrange AS during,  -- the time window
        NULL::geometry AS area,     -- with any SRID
        NULL::interval AS every,    -- the interval; NULL for the whole window
        0.3::float AS min_reach_m,  -- a vehicle reaches this far in, and farther than error_m
        5::float AS min_s           -- for one that is seen to drive on or off
), clock AS MATERIALIZED (
    SELECT nyc3dgeo.interval_edges(during, every) AS edges FROM asked
), zone AS MATERIALIZED (
    SELECT z.id, z.name, z.kind, z.area AS geom, w.spans, w.seen_share
    FROM asked CROSS JOIN nyc3dgeo.zone z
    LEFT JOIN LATERAL nyc3dgeo.watched(z.area, during, false) w ON true
    WHERE z.kind NOT IN ('curb', 'count line') AND nyc3dgeo.is_in(z.area, asked.area)
), event AS MATERIALIZED (
    SELECT z.id AS zone_id, s.vehicle_id, s.since, s.until, s.error_m, s.sighting_id, s.is_in_view,
           nyc3dgeo.footprint_of(s) AS geom, s.is_sure AND r.reach_m > s.error_m AS is_sure,
           multirange(nyc3dgeo.span_of(s.since, s.until, s.margin_s)) * z.spans AS spans
    FROM asked, zone z
    JOIN nyc3dgeo.stop s ON s.geom && ST_Expand(z.geom, 8)
    JOIN nyc3dgeo.vehicle v ON v.id = s.vehicle_id,
         nyc3dgeo.reach_into(s, z.geom) r
    WHERE nyc3dgeo.is_during(s.since - s.margin_s * interval '1 s',
                             s.until + s.margin_s * interval '1 s', during)
      AND (s.until_s - s.since_s >= min_s OR NOT (s.has_arrived OR s.has_left))
      AND r.reach_m >= min_reach_m AND NOT (v.type = 'bus' AND z.kind LIKE 'bus %')
), held AS (
    SELECT zone_id AS id, range_agg(span) FILTER (WHERE is_sure) AS surely,
           range_agg(span) AS perhaps
    FROM event, unnest(spans) span
    GROUP BY zone_id
), timed AS (
    SELECT z.id, t.slot, sum(t.seconds) FILTER (WHERE what = 'observed') AS observed_s,
           coalesce(sum(t.seconds) FILTER (WHERE what = 'surely'), 0) AS blocked_s,
           coalesce(sum(t.seconds) FILTER (WHERE what = 'perhaps'), 0) AS perhaps_s
    FROM clock, zone z LEFT JOIN held h USING (id),
         LATERAL (VALUES ('observed', z.spans), ('surely', h.surely),
                  ('perhaps', h.perhaps)) each (what, spans),
         nyc3dgeo.seconds_by_interval(each.spans, edges) t
    GROUP BY 1, 2
), begun AS (
    SELECT e.*, nyc3dgeo.interval_of(greatest(e.since, lower(during)), edges) AS slot
    FROM asked, clock, event e
    WHERE e.is_sure
), answer AS (
    SELECT 'zone' AS unit, z.id AS zone_id, t.slot, t.observed_s, t.blocked_s,
           t.blocked_s / nullif(t.observed_s, 0) AS blocked_share,
           (t.perhaps_s - t.blocked_s) / nullif(t.observed_s, 0) AS doubtful_share,
           CASE WHEN t.id IS NOT NULL THEN coalesce(n.n_events, 0) END AS n_events,
           NULL::bigint AS vehicle_id, NULL::timestamptz AS since, NULL::timestamptz AS until,
           NULL::float AS error_m, NULL::bigint AS sighting_id, z.geom
    FROM zone z
    LEFT JOIN timed t USING (id)
    LEFT JOIN (SELECT zone_id, slot, count(*) AS n_events FROM begun GROUP BY 1, 2) n
           ON (n.zone_id, n.slot) = (z.id, t.slot)
    UNION ALL
    SELECT 'event', zone_id, slot, NULL, NULL, NULL, NULL, NULL, vehicle_id, since, until, error_m,
           sighting_id, ST_Multi(geom)
    FROM begun
)
SELECT row_number() OVER (ORDER BY a.unit DESC, a.zone_id, a.slot, a.since, a.vehicle_id) AS id,
       edges[slot] AS interval_start, edges[slot + 1] AS interval_end,
       a.unit, a.zone_id, z.name, z.kind, a.blocked_share, a.doubtful_share, a.blocked_s,
       a.observed_s, z.seen_share, a.n_events, a.vehicle_id, e.track, e.type, a.since, a.until,
       date_part('epoch', a.until - a.since) AS duration_s, a.error_m, e.photo, a.sighting_id,
       a.geom::geometry(MultiPolygon) AS geom
FROM clock, answer a
JOIN zone z ON z.id = a.zone_id
LEFT JOIN LATERAL (SELECT * FROM nyc3dgeo.evidence(a.sighting_id) LIMIT 1) e ON true
ORDER BY 1;
