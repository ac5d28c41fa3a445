CREATE OR REPLACE FUNCTION trace_watches()
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    -- Those of a file of tracks came with it.
    DELETE FROM watch
    WHERE viewshed_id IN (SELECT id FROM traced_viewshed WHERE camera_id IS NOT NULL);
    WITH spaced AS (
        SELECT v.id, p.taken_at, date_part('epoch', p.taken_at - lag(p.taken_at) OVER by_time)
                                 > v.longest_gap_s AS is_break
        FROM traced_viewshed v JOIN photo p USING (camera_id)
        WHERE p.active AND p.place_fingerprint IS NOT NULL
        WINDOW by_time AS (PARTITION BY v.id ORDER BY p.taken_at)
    ), numbered AS (
        SELECT *, count(*) FILTER (WHERE is_break) OVER (PARTITION BY id ORDER BY taken_at) AS run
        FROM spaced
    )
    INSERT INTO watch (viewshed_id, since, until, n_looks)
    SELECT id, min(taken_at), max(taken_at), count(*)
    FROM numbered
    GROUP BY id, run, taken_at IS NULL;

    DELETE FROM street_view WHERE viewshed_id IN (SELECT id FROM traced_viewshed);
    INSERT INTO street_view (viewshed_id, street_id, seen_m)
    SELECT * FROM (
        -- The mean over the centreline and the curb lanes, of those that are in view at all.
        SELECT v.id, s.id, (
            SELECT least(coalesce(avg(nullif(ST_Length(ST_Intersection(line, v.geom)), 0)), 0),
                         ST_Length(s.geom))
            FROM unnest(ARRAY[s.geom, ST_OffsetCurve(s.geom, s.width_m * 3 / 8),
                              ST_OffsetCurve(s.geom, -s.width_m * 3 / 8)]) line
        ) AS seen_m
        FROM traced_viewshed v JOIN street s ON ST_DWithin(v.geom, s.geom, 15)
        WHERE ST_DWithin(v.geom, s.geom, s.width_m / 2)
          AND s.id IN (SELECT street_id FROM road_segment)
        OFFSET 0
    ) seen
    WHERE seen_m > 0;
END $$;
COMMENT ON FUNCTION trace_watches IS
    'A step of trace_traffic: when and what each viewshed watched.';
