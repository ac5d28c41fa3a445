-- Vehicles and their types, by local hour and weekday.
--
-- n_vehicles counts those seen in that hour on any such day, and grows with the time observed.
-- per_look does not, so it is the one to compare. An hour with no look has no row, and one whose
-- looks found nothing has a row with no type. The geometry is the hull of all the ground in view.
WITH asked AS NOT MATERIALIZED (
    SELECT
        NULL::tstzrange AS during,  -- the time window
        NULL::geometry AS area,     -- with any SRID
        NULL::interval AS every     -- the interval; NULL for the whole window
), clock AS MATERIALIZED (
    SELECT nyc3dgeo.interval_edges(during, every) AS edges FROM asked
), hours AS MATERIALIZED (
    SELECT nyc3dgeo.interval_edges(during, '1 hour') AS hour_edges FROM asked
), hour AS MATERIALIZED (
    SELECT h.number::int, nyc3dgeo.interval_of(greatest(h.start, lower(during)), edges) AS slot,
           date_part('isodow', local)::int AS weekday, date_part('hour', local)::int AS hour
    FROM asked, clock, hours, unnest(hour_edges) WITH ORDINALITY h (start, number),
         timezone(coalesce((SELECT timezone FROM nyc3dgeo.settings), 'UTC'), h.start) AS local
    WHERE h.start >= '1971-01-01'  -- tracks with no clock count from 1970
), look AS MATERIALIZED (
    SELECT l.*
    FROM asked, hours, nyc3dgeo.looks(during, hour_edges) l
    JOIN nyc3dgeo.viewshed v ON v.id = l.viewshed_id
    WHERE nyc3dgeo.is_in(v.geom, area)
), looked AS (
    SELECT h.slot, h.weekday, h.hour, sum(l.n_looks) AS n_looks, sum(t.seconds) AS observed_s
    FROM hour h
    JOIN (SELECT slot, sum(n_looks) AS n_looks FROM look GROUP BY slot) l ON l.slot = h.number
    LEFT JOIN (
        SELECT t.* FROM hours, nyc3dgeo.seconds_by_interval((
            SELECT range_agg(w.span)
            FROM asked, nyc3dgeo.watch_spans(during) w WHERE nyc3dgeo.is_in(w.geom, area)
        ), hour_edges) t
    ) t ON t.slot = h.number
    GROUP BY 1, 2, 3
), present AS (
    SELECT h.slot, h.weekday, h.hour, v.type, count(DISTINCT v.id) AS n_vehicles,
           sum(p.n_looks) AS in_all_looks
    FROM (
        SELECT p.vehicle_id, width_bucket(p.seen_at, hour_edges) AS number,
               sum(p.n_looks) AS n_looks
        FROM asked, hours, nyc3dgeo.presence_in(during, area) p
        GROUP BY 1, 2
    ) p
    JOIN hour h USING (number)
    JOIN nyc3dgeo.vehicle v ON v.id = p.vehicle_id
    GROUP BY 1, 2, 3, 4
)
SELECT row_number() OVER (ORDER BY slot, weekday, hour, p.type) AS id,
       edges[slot] AS interval_start, edges[slot + 1] AS interval_end,
       weekday, to_char(date '2000-01-02' + weekday, 'FMDay') AS day, hour, p.type,
       coalesce(p.n_vehicles, 0) AS n_vehicles, coalesce(p.in_all_looks, 0) / l.n_looks AS per_look,
       l.n_looks::bigint AS n_looks, l.observed_s,
       (SELECT ST_Multi(ST_CollectionExtract(
                   coalesce(ST_Intersection(hull, nyc3dgeo.on_map(area)), hull), 3))
        FROM asked, (
            SELECT ST_ConvexHull(ST_Collect(geom)) AS hull
            FROM nyc3dgeo.viewshed WHERE id IN (SELECT viewshed_id FROM look)
        ) seen)::geometry(MultiPolygon) AS geom
FROM clock, looked l LEFT JOIN present p USING (slot, weekday, hour)
ORDER BY 1;
