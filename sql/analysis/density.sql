-- Vehicles per look, on each 100 m of street and in each cell of a grid.
--
-- A look is one photo, or one step of a file of tracks. Dividing by the looks that saw a place
-- keeps a much-photographed corner from seeming busier. A street is scaled by the length that was
-- in view. A cell is not, and seen_share says how much of it was. A place that nothing saw has no
-- row.
WITH asked AS NOT MATERIALIZED (
    SELECT
        NULL::tstzrange AS during,  -- the time window
        NULL::geometry AS area,     -- with any SRID
        NULL::interval AS every,    -- the interval; NULL for the whole window
        25::float AS cell_m         -- the side of a cell
), clock AS MATERIALIZED (
    SELECT nyc3dgeo.interval_edges(during, every) AS edges FROM asked
), street AS MATERIALIZED (
    SELECT s.id, s.name, ST_Length(s.geom) AS length_m,
           ST_Buffer(s.geom, s.width_m / 2, 'endcap=flat quad_segs=2') AS geom
    FROM asked, nyc3dgeo.streets_in(area) s
    WHERE s.id IN (SELECT street_id FROM nyc3dgeo.street_view)
), on_street AS (  -- what was seen and what was there, in one list so that no join is needed
    SELECT v.street_id AS id, l.slot, l.n_looks, l.n_looks * v.seen_m AS seen, NULL::float AS held
    FROM asked, clock, nyc3dgeo.looks(during, edges) l
    JOIN nyc3dgeo.street_view v USING (viewshed_id)
    WHERE area IS NULL OR v.street_id = ANY(ARRAY(SELECT id FROM street))
    UNION ALL
    SELECT p.street_id, nyc3dgeo.interval_of(p.seen_at, edges), NULL, NULL, sum(p.n_looks)
    FROM asked, clock, nyc3dgeo.presence p
    WHERE nyc3dgeo.is_during(p.seen_at, p.seen_at, during)
      AND (area IS NULL OR p.street_id = ANY(ARRAY(SELECT id FROM street)))
    GROUP BY 1, 2, p.vehicle_id
), in_cell AS (
    SELECT c.i, c.j, l.slot, l.n_looks, l.n_looks * c.share AS seen, NULL::float AS held
    FROM asked, clock, nyc3dgeo.viewshed v
    JOIN LATERAL nyc3dgeo.looks(during, edges) l ON l.viewshed_id = v.id,
         nyc3dgeo.cells_under(v.geom, nyc3dgeo.on_map(area), cell_m) c
    WHERE nyc3dgeo.is_in(v.geom, ST_Expand(nyc3dgeo.on_map(area), cell_m))
    UNION ALL
    SELECT floor(p.x / cell_m)::int, floor(p.y / cell_m)::int,
           nyc3dgeo.interval_of(p.seen_at, edges), NULL, NULL, sum(p.n_looks)
    FROM asked, clock, nyc3dgeo.presence_in(during, ST_Expand(nyc3dgeo.on_map(area), cell_m)) p
    GROUP BY 1, 2, 3, p.vehicle_id
), place AS (
    SELECT 'street' AS unit, s.id AS street_id, s.name, 0 AS i, 0 AS j, slot, n_looks, n_vehicles,
           held, 100 * held / seen AS per_100_m, seen / n_looks / s.length_m AS seen_share, s.geom
    FROM street s JOIN (
        SELECT id, slot, sum(n_looks) AS n_looks, sum(seen) AS seen, count(held) AS n_vehicles,
               coalesce(sum(held), 0) AS held
        FROM on_street GROUP BY 1, 2 HAVING sum(seen) > 0
    ) summed USING (id)
    UNION ALL
    SELECT 'cell', NULL, NULL, i, j, slot, sum(n_looks), count(held), coalesce(sum(held), 0), NULL,
           sum(seen) / sum(n_looks),
           ST_MakeEnvelope(i * cell_m, j * cell_m, (i + 1) * cell_m, (j + 1) * cell_m,
                           (SELECT srid FROM nyc3dgeo.settings))
    FROM asked, in_cell
    GROUP BY i, j, slot, cell_m
    HAVING sum(seen) > 0
)
SELECT row_number() OVER (ORDER BY street_id, i, j, slot) AS id,
       edges[slot] AS interval_start, edges[slot + 1] AS interval_end,
       unit, street_id, name, per_100_m, held / n_looks AS per_look,
       n_vehicles, n_looks::bigint AS n_looks, seen_share,
       ST_Multi(geom)::geometry(MultiPolygon) AS geom
FROM place, clock
ORDER BY id;
