-- The median and 85th percentile speed, by street and direction.
--
-- Each vehicle counts once, with the distance that it drove along the street over the time that it
-- was moving. Time at a standstill is left out, and slowing and pulling away are not.
WITH asked AS NOT MATERIALIZED (
    SELECT
        NULL::tstzrange AS during,  -- the time window
        NULL::geometry AS area,     -- with any SRID
        NULL::interval AS every,    -- the interval; NULL for the whole window
        10::float AS min_m          -- a speed needs this long a run, and three times error_m
), clock AS MATERIALIZED (
    SELECT nyc3dgeo.interval_edges(during, every) AS edges FROM asked
), measured AS (
    SELECT p.street_id, p.is_forward, nyc3dgeo.interval_of(p.since, edges) AS slot,
           count(*) AS n_vehicles,
           percentile_cont('{0.5, 0.85}'::float[]) WITHIN GROUP (ORDER BY p.speed_m_per_s)
               AS m_per_s
    FROM asked, clock, nyc3dgeo.passage p
    WHERE nyc3dgeo.is_during(p.since, p.since, during)
      AND p.distance_m >= greatest(min_m, 3 * p.error_m)
      AND (area IS NULL
           OR p.street_id = ANY(ARRAY(SELECT id FROM asked, nyc3dgeo.streets_in(area))))
    GROUP BY 1, 2, 3
), street AS MATERIALIZED (
    SELECT id, name, nyc3dgeo.heading_of(geom) AS heading_deg, geom
    FROM nyc3dgeo.street
    WHERE id IN (SELECT street_id FROM measured)
)
SELECT row_number() OVER (ORDER BY s.id, slot, NOT m.is_forward) AS id,
       edges[slot] AS interval_start, edges[slot + 1] AS interval_end,
       m.street_id, s.name,
       nyc3dgeo.compass(s.heading_deg + 180 * (NOT m.is_forward)::int) AS direction,
       m.n_vehicles, m_per_s[1] AS median_m_per_s, m_per_s[2] AS p85_m_per_s,
       m_per_s[1] * 3.6 AS median_km_per_h, m_per_s[2] * 3.6 AS p85_km_per_h,
       m_per_s[1] / 0.44704 AS median_mph, m_per_s[2] / 0.44704 AS p85_mph,
       (CASE WHEN m.is_forward THEN s.geom ELSE ST_Reverse(s.geom) END)::geometry(LineString)
           AS geom
FROM clock, measured m JOIN street s ON s.id = m.street_id
ORDER BY 1;
