CREATE OR REPLACE FUNCTION rebuild_junctions()
RETURNS void
LANGUAGE sql VOLATILE
BEGIN ATOMIC
    DELETE FROM junction;

    WITH meeting AS (
        SELECT node.geom, max(greatest(a.width_m, b.width_m)) AS width_m
        FROM street a
        JOIN street b ON a.id < b.id AND a.source_id = b.source_id AND a.level = b.level
                     AND ST_Intersects(a.geom, b.geom),
             ST_Dump(ST_CollectionExtract(ST_Intersection(a.geom, b.geom), 1)) node
        WHERE a.level >= 0
        GROUP BY node.geom
        -- Two lines that only meet end to end are one street, not a junction.
        HAVING count(*) > 1 OR NOT bool_and(
            ST_Intersects(ST_Boundary(a.geom), node.geom)
            AND ST_Intersects(ST_Boundary(b.geom), node.geom)
        )
    ), place AS (
        -- core is what a street must touch to belong to the junction.
        SELECT part.geom, part.geom AS core
        FROM roadbed r, ST_Dump(r.geom) part
        WHERE r.is_intersection
        UNION ALL
        SELECT ST_Buffer(m.geom, m.width_m * sqrt(2) / 2, 'quad_segs=3'), ST_Expand(m.geom, 0.05)
        FROM meeting m
        WHERE NOT EXISTS (
            SELECT FROM roadbed r WHERE r.is_intersection AND ST_Intersects(r.geom, m.geom)
        )
    )
    INSERT INTO junction (geom, headings_deg)
    SELECT p.geom, lawful.headings_deg
    FROM place p,
         LATERAL (
             SELECT array_agg(DISTINCT s.heading_deg + turn.deg) AS headings_deg
             FROM road_segment s,
                  unnest(CASE WHEN s.two_way THEN ARRAY[0, 180] ELSE ARRAY[0] END) AS turn (deg)
             WHERE ST_Intersects(s.geom, p.core)
         ) lawful
    WHERE lawful.headings_deg IS NOT NULL;

    DELETE FROM intersection;
    INSERT INTO intersection (geom)
    SELECT ST_ConvexHull(ST_Collect(geom))
    FROM (SELECT geom, ST_ClusterDBSCAN(geom, 1, 1) OVER () AS cluster FROM junction) touching
    GROUP BY cluster;
END;
COMMENT ON FUNCTION rebuild_junctions IS
    'Intersection polygons of the roadbed, and a disc wherever else streets meet.';
