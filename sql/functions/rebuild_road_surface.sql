CREATE OR REPLACE FUNCTION rebuild_road_surface()
RETURNS void
LANGUAGE sql VOLATILE
BEGIN ATOMIC
    DELETE FROM road_surface;

    -- A union for each 100 m cell keeps the work linear in the size of the city.
    WITH paved AS (
        SELECT geom FROM roadbed
        UNION ALL
        SELECT ST_Buffer(geom, width_m / 2, 'quad_segs=3')
        FROM street
        WHERE level >= 0 AND NOT EXISTS (SELECT FROM roadbed)
    ), cell AS (
        SELECT ST_Union(
            CASE WHEN p.geom @ grid.geom THEN p.geom
                 ELSE ST_CollectionExtract(ST_Intersection(p.geom, grid.geom), 3) END
        ) AS road
        FROM (SELECT ST_Subdivide(geom, 256) AS geom FROM paved) p, ST_SquareGrid(100, p.geom) grid
        WHERE ST_Intersects(p.geom, grid.geom)
        GROUP BY grid.i, grid.j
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
         ST_Subdivide(coalesce(ST_Difference(cell.road, not_road.geom), cell.road), 32) AS part,
         ST_Dump(ST_CollectionExtract(part, 3)) piece;
END;
COMMENT ON FUNCTION rebuild_road_surface IS
    'Roadbed, or widened centrelines if there is none, less sidewalks and raised medians.';
