CREATE OR REPLACE FUNCTION trace_crossings(of_source bigint)
RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    DELETE FROM crossing
    WHERE vehicle_id IN (SELECT id FROM vehicle WHERE source_id IS NOT DISTINCT FROM of_source);

    WITH gate AS MATERIALIZED (
        SELECT z.id, piece.geom, ST_StartPoint(piece.geom)::point AS a,
               ST_EndPoint(piece.geom)::point AS b
        FROM zone z, ST_DumpSegments(z.geom) piece
        WHERE z.kind = 'count line' AND ST_Length(piece.geom) > 0
    ), leg AS MATERIALIZED (
        -- Points divide as complex numbers do, which lays the gate along x from 0 to 1.
        SELECT t.id AS trip_id, t.vehicle_id, g.id, l.path[1] AS k, ST_Length(l.geom) AS length_m,
               (ST_StartPoint(l.geom)::point - g.a) / (g.b - g.a) AS p,
               (ST_EndPoint(l.geom)::point - g.a) / (g.b - g.a) AS q,
               ST_M(ST_StartPoint(l.geom)) AS p_s, ST_M(ST_EndPoint(l.geom)) AS q_s
        FROM gate g
        JOIN trip t ON t.geom && g.geom
        JOIN vehicle v ON v.id = t.vehicle_id AND v.source_id IS NOT DISTINCT FROM of_source
        CROSS JOIN ST_DumpSegments(t.geom) l
        WHERE l.geom && g.geom
    ), hit AS (
        SELECT *, p[1] / (p[1] - q[1]) AS share FROM leg WHERE (p[1] > 0) <> (q[1] > 0) OFFSET 0
    ), spaced AS (  -- one that waits on the line seems to cross it to and fro
        SELECT trip_id, vehicle_id, id, k, p_s + share * (q_s - p_s) AS time_s,
               CASE WHEN p[1] > 0 THEN 1 ELSE -1 END AS rightward,
               k - lag(k) OVER line <= 3 AND length_m < 5 OR k = lag(k) OVER line AS wavers
        FROM hit
        WHERE p[0] + share * (q[0] - p[0]) BETWEEN 0 AND 1
        WINDOW line AS (PARTITION BY trip_id, id ORDER BY k)
    )
    INSERT INTO crossing (vehicle_id, zone_id, crossed_at, is_rightward)
    SELECT vehicle_id, id, to_timestamp(max(time_s)), sum(rightward) > 0
    FROM (
        SELECT *, count(*) FILTER (WHERE wavers IS NOT true)
                      OVER (PARTITION BY trip_id, id ORDER BY k) AS number
        FROM spaced
    ) numbered
    GROUP BY trip_id, vehicle_id, id, number
    HAVING sum(rightward) <> 0
    ORDER BY 2, 3;
    ANALYZE crossing;
END $$;
COMMENT ON FUNCTION trace_crossings IS
    'When the trips of one file of tracks, or of the photos if NULL, crossed the count lines.';
