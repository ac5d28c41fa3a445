CREATE OR REPLACE FUNCTION rebuild_road_surface()
RETURNS void
LANGUAGE sql VOLATILE
BEGIN ATOMIC
    DELETE FROM road_surface;

    WITH overlapping AS (
        SELECT unnest(ARRAY[a.id, b.id]) AS id
        FROM roadbed a
        JOIN roadbed b ON a.id < b.id AND a.geom && b.geom AND ST_Relate(a.geom, b.geom, '2********')
    ), paved AS (
        SELECT geom FROM roadbed WHERE id IN (SELECT id FROM overlapping)
        UNION ALL
        SELECT ST_Buffer(geom, width_m / 2, 'quad_segs=3')
        FROM street
        WHERE level >= 0 AND NOT EXISTS (SELECT FROM roadbed)
    ), cell AS (
        -- A union for each 100 m cell keeps the work linear in the size of the city.
        SELECT ST_Union(
            CASE WHEN p.geom @ grid.geom THEN p.geom
                 ELSE ST_CollectionExtract(ST_Intersection(p.geom, grid.geom), 3) END
        ) AS road
        FROM (SELECT ST_Subdivide(geom, 256) AS geom FROM paved) p, ST_SquareGrid(100, p.geom) grid
        WHERE ST_Intersects(p.geom, grid.geom)
        GROUP BY grid.i, grid.j
        UNION ALL
        -- A surveyed roadbed's polygons only touch, and need no union.
        SELECT ST_Subdivide(r.geom, 256)
        FROM roadbed r
        WHERE NOT EXISTS (SELECT FROM overlapping o WHERE o.id = r.id)
    )
    INSERT INTO road_surface (geom)
    SELECT piece.geom
    FROM cell,
         LATERAL (
             SELECT ST_Union(raised.geom) AS geom
             FROM (
                 SELECT geom FROM sidewalk UNION ALL SELECT geom FROM median WHERE is_raised
             ) raised
             WHERE raised.geom && cell.road
         ) not_road,
         ST_Subdivide(coalesce(ST_Difference(cell.road, not_road.geom), cell.road), 128) AS part,
         ST_Dump(ST_CollectionExtract(part, 3)) piece;
END;
COMMENT ON FUNCTION rebuild_road_surface IS
    'Roadbed, or widened centrelines if there is none, less sidewalks and raised medians.';
