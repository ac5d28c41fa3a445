CREATE OR REPLACE FUNCTION looks(during tstzrange, edges timestamptz[])
RETURNS TABLE (watch_id bigint, viewshed_id bigint, slot integer, n_looks float)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT w.id, w.viewshed_id, slot, counted.n_looks
    FROM watch w, LATERAL (
        SELECT generate_series(interval_of(greatest(w.since, lower(during)), edges),
                               interval_of(least(w.until, upper(during)), edges))
    ) slots (slot), LATERAL (
        SELECT greatest(w.since, lower(during), edges[slot]) AS since,
               least(upper(during), CASE WHEN cardinality(edges) > 2 THEN edges[slot + 1] END,
                     w.until + '1 microsecond') AS before
    ) part, LATERAL (
        SELECT CASE WHEN w.since IS NULL OR part.since = w.since AND part.before > w.until
                    THEN w.n_looks
        ELSE (
            SELECT CASE WHEN v.camera_id IS NOT NULL THEN (
                SELECT count(*) FROM photo p
                WHERE p.camera_id = v.camera_id AND p.active
                  AND p.taken_at >= part.since AND p.taken_at < part.before
            -- The looks of a file of tracks are evenly spaced.
            ) ELSE ceil(date_part('epoch', part.before - w.since) / each_s - 1e-9)
                   - ceil(date_part('epoch', part.since - w.since) / each_s - 1e-9) END
            FROM viewshed v,
                 nullif(date_part('epoch', w.until - w.since) / nullif(w.n_looks - 1, 0), 0)
                     AS each_s
            WHERE v.id = w.viewshed_id
        ) END AS n_looks
        OFFSET 0
    ) counted
    WHERE is_during(w.since, w.until, during) AND counted.n_looks > 0;
END;
COMMENT ON FUNCTION looks IS 'How many times each watch looked in each interval.';
