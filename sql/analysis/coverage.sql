-- The ground that the cameras saw, less what buildings hide, and when.
--
-- A row for each camera, or file of tracks, and each run of looks in each interval. A camera's
-- ground ends where a car would be too small to detect. Trees and other vehicles are not taken out.
WITH asked AS NOT MATERIALIZED (
    SELECT
        NULL::tstzrange AS during,  -- the time window
        NULL::geometry AS area,     -- with any SRID
        NULL::interval AS every     -- the interval; NULL for the whole window
), clock AS MATERIALIZED (
    SELECT nyc3dgeo.interval_edges(during, every) AS edges FROM asked
)
SELECT row_number() OVER (ORDER BY v.id, w.since, slot) AS id,
       edges[slot] AS interval_start, edges[slot + 1] AS interval_end,
       v.name AS camera, v.camera_id, lower(part) AS since, upper(part) AS until,
       date_part('epoch', upper(part) - lower(part)) AS observed_s, l.n_looks::bigint AS n_looks,
       v.is_continuous, ST_Area(v.geom) AS area_m2, v.geom::geometry(MultiPolygon) AS geom
FROM asked, clock, nyc3dgeo.looks(during, edges) l
JOIN nyc3dgeo.watch w ON w.id = l.watch_id
JOIN nyc3dgeo.viewshed v ON v.id = l.viewshed_id,
     LATERAL (
         SELECT nyc3dgeo.span_of(w.since, w.until, v.margin_s) * coalesce(during, '(,)')
                * tstzrange(edges[slot], edges[slot + 1], '[]') AS part
     ) clipped
WHERE nyc3dgeo.is_in(v.geom, area) AND NOT ST_IsEmpty(v.geom)
ORDER BY id;
