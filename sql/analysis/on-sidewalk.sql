-- Vehicles that stood on a sidewalk, and for how long.
--
-- It needs the sidewalks' own polygons: off the road may be a car park. A vehicle is flagged only
-- if it would still be on the sidewalk when moved by its error_m toward the nearest edge.
WITH asked AS NOT MATERIALIZED (
    SELECT
        NULL::tstzrange AS during,  -- the time window
        NULL::geometry AS area,     -- with any SRID
        NULL::interval AS every,    -- the interval; NULL for the whole window
        0.25::float AS min_share,   -- of its footprint is on the sidewalk
        10::float AS min_s,         -- for one that drives on or off, as at a driveway
        2.5::float AS max_error_m   -- a less certain place is never flagged
), clock AS MATERIALIZED (
    SELECT nyc3dgeo.interval_edges(during, every) AS edges FROM asked
), flagged AS (
    SELECT s.*
    FROM asked, nyc3dgeo.stop s
    WHERE s.sidewalk_share >= min_share AND s.error_m <= max_error_m
      AND s.sidewalk_reach_m - s.error_m >= least(min_share, 0.5) * s.width_m
      AND (s.until_s - s.since_s >= min_s OR NOT (s.has_arrived OR s.has_left))
      AND nyc3dgeo.is_during(s.since, s.until, during) AND nyc3dgeo.is_in(s.geom, area)
)
SELECT row_number() OVER (ORDER BY f.since, f.vehicle_id) AS id,
       edges[slot] AS interval_start, edges[slot + 1] AS interval_end,
       f.vehicle_id, e.track, e.type, e.colour, st.name AS street, f.since, f.until,
       date_part('epoch', f.until - f.since) AS duration_s, f.sidewalk_share, f.n_sightings,
       f.error_m, e.photo, f.sighting_id, ST_X(lonlat) AS lon, ST_Y(lonlat) AS lat,
       f.geom::geometry(Point) AS geom
FROM asked, clock, flagged f
CROSS JOIN LATERAL (SELECT * FROM nyc3dgeo.evidence(f.sighting_id) LIMIT 1) e
LEFT JOIN nyc3dgeo.street st ON st.id = f.street_id,
     nyc3dgeo.interval_of(greatest(f.since, lower(during)), edges) AS slot,
     ST_Transform(f.geom, 4326) AS lonlat
ORDER BY 1;
