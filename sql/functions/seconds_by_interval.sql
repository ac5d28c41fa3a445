CREATE OR REPLACE FUNCTION seconds_by_interval(spans tstzmultirange, edges timestamptz[])
RETURNS TABLE (slot integer, seconds float)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT slot, sum(date_part('epoch',
                               least(upper(s), edges[slot + 1]) - greatest(lower(s), edges[slot])))
    FROM unnest(spans) s,
         generate_series(interval_of(lower(s), edges), interval_of(upper(s), edges)) AS slot
    WHERE upper(s) > edges[slot] AND slot < cardinality(edges)
    GROUP BY slot;
END;
COMMENT ON FUNCTION seconds_by_interval IS 'How much of each interval some spans of time take up.';
