CREATE OR REPLACE FUNCTION trace_cameras()
RETURNS void
LANGUAGE sql VOLATILE
BEGIN ATOMIC
    WITH gap AS (
        SELECT camera_id,
               date_part('epoch', taken_at - lag(taken_at) OVER by_time) AS gap_s
        FROM photo
        WHERE active AND place_fingerprint IS NOT NULL
        WINDOW by_time AS (PARTITION BY camera_id ORDER BY taken_at)
    ), pace AS (
        SELECT camera_id, percentile_cont(0.5) WITHIN GROUP (ORDER BY nullif(gap_s, 0)) AS step_s
        FROM gap
        GROUP BY camera_id
    )
    UPDATE viewshed v
    SET step_s = coalesce(p.step_s, 1),
        is_continuous = coalesce(p.step_s <= 3, false),
        margin_s = CASE WHEN p.step_s <= 3 THEN 0 ELSE least(coalesce(p.step_s, 1) / 2, 86400) END,
        longest_gap_s = greatest(3 * p.step_s, 5),
        geom = (
            SELECT ST_Multi(ST_CollectionExtract(
                coalesce(ST_Difference(v.geom, ST_Union(s.shadow, 0.01), 0.01), v.geom), 3))
            FROM camera c, building_shadows(v.geom, c.geom, v.height_m) s
            WHERE c.id = v.camera_id
        )
    FROM pace p
    WHERE p.camera_id = v.camera_id;
END;
COMMENT ON FUNCTION trace_cameras IS
    'Gives each new view cone the pace of its photos, and takes out what buildings hide.';
