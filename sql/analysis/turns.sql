-- Turning movements at each intersection, by approach.
--
-- The movement is left, through, right or u-turn. It is unknown for a vehicle that was not seen
-- both coming and going, which keeps it in the totals.
WITH asked AS NOT MATERIALIZED (
    SELECT
        NULL::tstzrange AS during,  -- the time window
        NULL::geometry AS area,     -- with any SRID
        NULL::interval AS every,    -- the interval; NULL for the whole window
        40::float AS turn_deg,      -- a change of heading this large is a turn
        150::float AS u_turn_deg    -- and one this large is a u-turn
), clock AS MATERIALIZED (
    SELECT nyc3dgeo.interval_edges(during, every) AS edges FROM asked
), moved AS (
    SELECT t.intersection_id, nyc3dgeo.interval_of(t.entered_at, edges) AS slot, t.from_street_id,
           t.to_street_id, nyc3dgeo.compass(t.from_heading_deg) AS approach,
           CASE WHEN abs(right_deg) < turn_deg THEN 'through'
                WHEN abs(right_deg) >= u_turn_deg THEN 'u-turn'
                WHEN right_deg > 0 THEN 'right'
                WHEN right_deg < 0 THEN 'left'
                ELSE 'unknown' END AS movement,
           count(*) AS n_vehicles
    FROM asked, clock, nyc3dgeo.turn t,
         LATERAL (SELECT t.to_heading_deg - t.from_heading_deg AS deg) apart,
         LATERAL (SELECT apart.deg - 360 * round(apart.deg / 360) AS right_deg) turned
    WHERE nyc3dgeo.is_during(t.entered_at, t.entered_at, during)
      AND (area IS NULL OR t.intersection_id = ANY(ARRAY(
          SELECT id FROM asked, nyc3dgeo.intersection WHERE nyc3dgeo.is_in(geom, area))))
    GROUP BY 1, 2, 3, 4, 5, 6
), place AS MATERIALIZED (
    SELECT i.id, i.geom, ST_Centroid(i.geom) AS centre,
           ST_Transform(ST_Centroid(i.geom), 4326) AS lonlat,
           (SELECT string_agg(DISTINCT s.name, ' & ') FROM nyc3dgeo.street s
            WHERE ST_Intersects(s.geom, i.geom) AND s.name <> '') AS name
    FROM nyc3dgeo.intersection i
    WHERE i.id IN (SELECT intersection_id FROM moved)
), observed AS (
    SELECT p.id AS intersection_id, t.slot, t.seconds
    FROM asked, clock, place p, nyc3dgeo.watched(p.geom, during, true) w,
         nyc3dgeo.seconds_by_interval(w.spans, edges) t
)
SELECT row_number() OVER (
           ORDER BY intersection_id, slot, approach, from_street_id, movement, to_street_id) AS id,
       edges[slot] AS interval_start, edges[slot + 1] AS interval_end,
       intersection_id, p.name, m.approach, a.name AS from_street, b.name AS to_street, m.movement,
       m.n_vehicles, o.seconds AS observed_s, m.from_street_id, m.to_street_id,
       ST_X(p.lonlat) AS lon, ST_Y(p.lonlat) AS lat, p.centre::geometry(Point) AS geom
FROM clock, moved m
LEFT JOIN observed o USING (intersection_id, slot)
JOIN place p ON p.id = intersection_id
LEFT JOIN nyc3dgeo.street a ON a.id = m.from_street_id
LEFT JOIN nyc3dgeo.street b ON b.id = m.to_street_id
ORDER BY 1;
