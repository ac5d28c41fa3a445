-- Curb occupancy, dwell and turnover, as the Curb Data Specification defines them.
--
-- A row for each curb, loading zone and bus stop, or if there is no curb zone, each side of a
-- street. Time is observed time, and a session counts in each interval for the part that lies in
-- it:
--   turnover            sessions per hour
--   average_dwell_time  minutes per session
--   occupancy_percent   all the dwell over the time, so two cars throughout make 200
-- filled_percent is the share of the length in view that they took up. n_unsure counts vehicles
-- that were there but not known to be parked, and n_cut_short sessions with an end that was not
-- seen.
WITH asked AS NOT MATERIALIZED (
    SELECT
        NULL::tstzrange AS during,   -- the time window
        NULL::geometry AS area,      -- with any SRID
        NULL::interval AS every,     -- the interval; NULL for the whole window
        2.5::float AS curb_lane_m,   -- the curb lane holds a centre this near to the curb
        120::float AS parked_s,      -- standing this long is parking anywhere
        10::float AS min_s,          -- for one that is seen to drive both on and off
        30::float AS queue_m         -- a stop this near to a junction ahead may be a wait
), clock AS MATERIALIZED (
    SELECT nyc3dgeo.interval_edges(during, every) AS edges FROM asked
), curb AS MATERIALIZED (
    SELECT row_number() OVER (ORDER BY zone_id, street_id, is_on_right) AS id, c.*, w.spans,
           w.seen_share
    FROM asked, LATERAL (
        SELECT z.id AS zone_id, NULL::bigint AS street_id, NULL::boolean AS is_on_right, z.name,
               z.kind, z.area AS geom,
               CASE WHEN ST_Dimension(z.geom) = 1 THEN ST_Length(z.geom)
                    -- The long side of a rectangle with its area and perimeter.
                    ELSE (ST_Perimeter(z.area) + sqrt(greatest(
                        ST_Perimeter(z.area) ^ 2 - 16 * ST_Area(z.area), 0))) / 4 END AS length_m
        FROM nyc3dgeo.zone z
        WHERE z.kind IN ('curb', 'loading zone', 'bus stop') AND nyc3dgeo.is_in(z.area, asked.area)
        UNION ALL
        SELECT NULL, s.id, side.sign < 0, s.name,
               replace(nyc3dgeo.compass(nyc3dgeo.heading_of(s.geom) - 90 * side.sign), 'bound',
                       ' side'),
               ST_Multi(ST_Buffer(ST_OffsetCurve(s.geom, side.sign * s.width_m * 3 / 8),
                                  s.width_m / 8, 'endcap=flat quad_segs=2')),
               ST_Length(s.geom)
        FROM nyc3dgeo.streets_in(asked.area) s, (VALUES (1), (-1)) side (sign)
        WHERE NOT EXISTS (SELECT FROM nyc3dgeo.zone WHERE kind = 'curb')
          AND EXISTS (SELECT FROM nyc3dgeo.viewshed v
                      WHERE ST_DWithin(v.geom, s.geom, s.width_m / 2))
    ) c, nyc3dgeo.watched(c.geom, during, false) w
), standing AS NOT MATERIALIZED (
    SELECT s AS stop, s.*,
           s.until_s - s.since_s < parked_s AND (
               s.n_leaving_with > 0 OR s.junction_m <= queue_m / 2 AND (s.has_arrived OR s.has_left)
           ) AS is_queueing
    FROM asked, nyc3dgeo.stop s
    WHERE s.is_in_view
      AND nyc3dgeo.is_during(s.since - s.margin_s * interval '1 s',
                             s.until + s.margin_s * interval '1 s', during)
      AND (s.until_s - s.since_s >= min_s OR NOT (s.has_arrived AND s.has_left))
), session AS (
    SELECT c.id, s.since, s.until, s.margin_s, s.is_sure, s.has_arrived AND s.has_left AS is_whole,
           s.length_m, c.spans
    FROM curb c JOIN standing s ON ST_Intersects(c.geom, s.geom)
    WHERE c.zone_id IS NOT NULL AND (s.is_queueing IS NOT true OR c.kind = 'bus stop'
        AND s.vehicle_id IN (SELECT id FROM nyc3dgeo.vehicle WHERE type = 'bus'))
    UNION ALL
    SELECT c.id, s.since, s.until, s.margin_s, s.is_sure AND is_parked,
           s.has_arrived AND s.has_left, s.length_m * is_at_curb::int, c.spans
    FROM asked, curb c
    JOIN standing s ON (s.street_id, s.is_on_right) = (c.street_id, c.is_on_right)
    JOIN nyc3dgeo.street ON street.id = c.street_id,
         -- This is no offence, so with no real curb the outer half of a side stands in for its lane.
         coalesce(s.curb_m <= curb_lane_m,
                  ST_Distance(street.geom, s.geom) >= street.width_m / 4) AS is_at_curb,
         LATERAL (SELECT is_at_curb OR nyc3dgeo.is_parked(s.stop, curb_lane_m, parked_s) IS true
                  AS is_parked) judged
    WHERE (is_parked OR s.curb_m IS NULL AND NOT (s.has_arrived OR s.has_left))
      AND s.is_queueing IS NOT true AND coalesce(s.curb_m > -1, true)  -- not in a yard
), used AS (
    SELECT s.id, t.slot, count(*) FILTER (WHERE s.is_sure) AS n_sessions,
           count(*) FILTER (WHERE NOT s.is_sure) AS n_unsure,
           count(*) FILTER (WHERE s.is_sure AND NOT s.is_whole) AS n_cut_short,
           sum(t.seconds) FILTER (WHERE s.is_sure) AS dwell_s,
           sum(t.seconds * s.length_m) FILTER (WHERE s.is_sure) AS metre_seconds
    FROM clock, session s,
         nyc3dgeo.seconds_by_interval(multirange(nyc3dgeo.span_of(s.since, s.until, s.margin_s))
                                      * s.spans, edges) t
    GROUP BY 1, 2
), observed AS (
    SELECT c.id, t.slot, t.seconds
    FROM clock, curb c, nyc3dgeo.seconds_by_interval(c.spans, edges) t
)
SELECT row_number() OVER (ORDER BY id, slot) AS id,
       edges[slot] AS interval_start, edges[slot + 1] AS interval_end,
       c.zone_id, c.street_id, c.name, c.kind, coalesce(u.n_sessions, 0) AS total_sessions,
       coalesce(u.n_sessions, 0) * 3600 / o.seconds AS turnover,
       u.dwell_s / 60 / u.n_sessions AS average_dwell_time,
       100 * coalesce(u.dwell_s, 0) / o.seconds AS occupancy_percent,
       least(100, 100 * coalesce(u.metre_seconds, 0) / o.seconds / (c.length_m * c.seen_share))
           AS filled_percent,
       coalesce(u.n_unsure, 0) AS n_unsure, coalesce(u.n_cut_short, 0) AS n_cut_short,
       o.seconds AS observed_s, c.seen_share, c.geom::geometry(MultiPolygon) AS geom
FROM clock, observed o LEFT JOIN used u USING (id, slot) JOIN curb c USING (id)
WHERE o.seconds > 0 AND c.seen_share > 0
ORDER BY 1;
