-- Travel times of matched vehicles, from camera to camera and from count line to count line.
--
-- A row for each journey, with the median and 85th percentile of its route in its interval. Between
-- cameras it runs from the last sight of one to the first of the next, and probability is that of
-- the match. The distance is a straight line.
WITH asked AS NOT MATERIALIZED (
    SELECT
        NULL::tstzrange AS during,      -- the time window
        NULL::geometry AS area,         -- with any SRID
        NULL::interval AS every,        -- the interval; NULL for the whole window
        0.5::float AS min_probability,  -- that both cameras saw the same vehicle
        25::float AS min_m,             -- cameras that share a view make no journey
        3600::float AS longest_s        -- a longer time is two journeys
), clock AS MATERIALIZED (
    SELECT nyc3dgeo.interval_edges(during, every) AS edges FROM asked
), line AS MATERIALIZED (
    SELECT id, name, ST_Centroid(geom) AS geom FROM nyc3dgeo.zone WHERE kind = 'count line'
), near AS (
    SELECT c.vehicle_id
    FROM asked, nyc3dgeo.crossing c JOIN nyc3dgeo.zone z ON z.id = c.zone_id
    WHERE nyc3dgeo.is_in(z.geom, asked.area)
      AND nyc3dgeo.is_during(c.crossed_at - longest_s * interval '1 s', c.crossed_at, during)
), hop AS (
    SELECT 'camera' AS unit, j.vehicle_id, j.from_viewshed_id AS from_id, j.to_viewshed_id AS to_id,
           a.name AS from_place, b.name AS to_place, j.departed_at, j.arrived_at,
           CASE WHEN a.camera_id IS NOT NULL THEN (
               SELECT min(l.probability)
               FROM nyc3dgeo.link l
               JOIN nyc3dgeo.sighting one ON one.id = l.sighting_id
               JOIN nyc3dgeo.sighting other ON other.id = l.other_sighting_id
               WHERE l.vehicle_id = j.vehicle_id
                 AND least(one.seen_at, other.seen_at) < j.arrived_at
                 AND greatest(one.seen_at, other.seen_at) >= j.arrived_at
           ) END AS probability,
           CASE WHEN a.camera_id IS NOT NULL
                THEN (SELECT photo FROM nyc3dgeo.evidence(j.from_sighting_id)) END AS from_photo,
           CASE WHEN b.camera_id IS NOT NULL
                THEN (SELECT photo FROM nyc3dgeo.evidence(j.to_sighting_id)) END AS to_photo,
           j.geom
    FROM asked, nyc3dgeo.journey j
    JOIN nyc3dgeo.viewshed a ON a.id = j.from_viewshed_id
    JOIN nyc3dgeo.viewshed b ON b.id = j.to_viewshed_id
    WHERE nyc3dgeo.is_during(j.departed_at, j.departed_at, during)
      AND ST_Length(j.geom) >= min_m
      AND (area IS NULL OR nyc3dgeo.is_in(ST_Points(j.geom), area))
    UNION ALL
    SELECT 'count line', c.vehicle_id, a.id, b.id, a.name, b.name, c.crossed_at, c.next_at, NULL,
           NULL, NULL, ST_MakeLine(a.geom, b.geom)
    FROM asked, (
        SELECT c.*, lead(c.zone_id) OVER track AS next_id, lead(c.crossed_at) OVER track AS next_at
        FROM asked, nyc3dgeo.crossing c
        WHERE nyc3dgeo.is_during(c.crossed_at - longest_s * interval '1 s', c.crossed_at, during)
          AND (area IS NULL OR c.vehicle_id = ANY(ARRAY(SELECT vehicle_id FROM near)))
        WINDOW track AS (PARTITION BY c.vehicle_id ORDER BY c.crossed_at)
    ) c
    JOIN line a ON a.id = c.zone_id
    JOIN line b ON b.id = c.next_id AND b.id <> a.id
    WHERE nyc3dgeo.is_during(c.crossed_at, c.crossed_at, during)
      AND (area IS NULL OR ARRAY[a.id, b.id] && ARRAY(
          SELECT z.id FROM asked, nyc3dgeo.zone z WHERE nyc3dgeo.is_in(z.geom, asked.area)))
), journey AS MATERIALIZED (
    SELECT h.*, nyc3dgeo.interval_of(h.departed_at, edges) AS slot, travel_s
    FROM asked, clock, hop h,
         LATERAL (SELECT date_part('epoch', h.arrived_at - h.departed_at)) t (travel_s)
    WHERE travel_s <= longest_s AND coalesce(h.probability >= min_probability, true)
), route AS (
    SELECT unit, from_id, to_id, slot, count(*) AS n_journeys,
           percentile_cont('{0.5, 0.85}'::float[]) WITHIN GROUP (ORDER BY travel_s) AS seconds
    FROM journey
    GROUP BY 1, 2, 3, 4
)
SELECT row_number() OVER (ORDER BY unit, from_id, to_id, j.departed_at, j.vehicle_id) AS id,
       edges[slot] AS interval_start, edges[slot + 1] AS interval_end,
       unit, j.from_place, j.to_place, j.vehicle_id, v.track, v.type, j.departed_at, j.arrived_at,
       j.travel_s, ST_Length(j.geom) AS distance_m, r.n_journeys, r.seconds[1] AS median_s,
       r.seconds[2] AS p85_s, j.probability, j.from_photo, j.to_photo,
       j.geom::geometry(LineString) AS geom
FROM clock, journey j
JOIN route r USING (unit, from_id, to_id, slot)
JOIN nyc3dgeo.vehicle v ON v.id = j.vehicle_id
ORDER BY 1;
