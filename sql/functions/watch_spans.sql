CREATE OR REPLACE FUNCTION watch_spans(during tstzrange)
RETURNS TABLE (viewshed_id bigint, is_continuous boolean, geom geometry, span tstzrange)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT v.id, v.is_continuous, v.geom,
           span_of(w.since, w.until, v.margin_s) * coalesce(during, '(,)')
    FROM watch w JOIN viewshed v ON v.id = w.viewshed_id
    WHERE w.since IS NOT NULL
      -- No margin is longer than a day.
      AND is_during(w.since, w.until, tstzrange(lower(during) - '24 h'::interval,
                                                upper(during) + '24 h'::interval));
END;
COMMENT ON FUNCTION watch_spans IS 
    'The ground, and the part of a window, that each run of looks stands for.';
