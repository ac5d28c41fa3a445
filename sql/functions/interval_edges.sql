CREATE OR REPLACE FUNCTION interval_edges(during tstzrange, every interval)
RETURNS timestamptz[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    zone constant text = coalesce((SELECT timezone FROM settings), 'UTC');
    seen tstzmultirange;
BEGIN
    IF every <= '0' THEN
        RAISE 'every is %. Give an interval that is longer than zero.', every;
    ELSIF every IS NOT NULL OR lower(during) IS NULL OR upper(during) IS NULL THEN
        seen = (SELECT range_agg(span) FROM watch_spans(during));
    END IF;
    IF every IS NULL THEN
        RETURN ARRAY[coalesce(lower(during), lower(seen)), coalesce(upper(during), upper(seen))];
    ELSIF every >= '1 day' THEN
        RETURN ARRAY(
            SELECT generate_series(date_trunc(
                CASE WHEN date_part('year', every) > 0 THEN 'year'
                     WHEN date_part('month', every) > 0 THEN 'month'
                     WHEN date_part('day', every)::int % 7 = 0 AND every >= '7 days' THEN 'week'
                     ELSE 'day' END,
                lower(seen) AT TIME ZONE zone), upper(seen) AT TIME ZONE zone + every, every)
            AT TIME ZONE zone);
    END IF;
    RETURN ARRAY(
        WITH day AS (  -- only those with a look, so that data years apart costs nothing between
            SELECT DISTINCT generate_series(
                date_trunc('day', lower(s) AT TIME ZONE zone), upper(s) AT TIME ZONE zone, '1 day'
            ) AS midnight
            FROM unnest(seen) s
        )
        SELECT (midnight + '1 day') AT TIME ZONE zone FROM day
        UNION
        -- Short intervals are equal, so a repeated hour has its own. Long ones go by the clock.
        SELECT generate_series(midnight AT TIME ZONE zone, (midnight + '1 day') AT TIME ZONE zone,
                               every)
        FROM day WHERE every <= '1 hour'
        UNION
        SELECT generate_series(midnight, midnight + '1 day', every) AT TIME ZONE zone
        FROM day WHERE every > '1 hour'
        ORDER BY 1);
END $$;
COMMENT ON FUNCTION interval_edges IS
    'The local times that part what was watched into intervals; with no interval, its two ends.';
