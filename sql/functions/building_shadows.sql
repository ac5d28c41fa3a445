CREATE OR REPLACE FUNCTION building_shadows(cone geometry, eye geometry, eye_m double precision)
RETURNS TABLE (shadow geometry)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH standing AS (
        SELECT part.geom,
               -- Seen from above its roof, a building hides only the ground close behind it.
               CASE WHEN b.height_m < eye_m THEN eye_m / (eye_m - b.height_m) END AS stretch
        FROM building b, ST_Dump(b.geom) part
        WHERE ST_Intersects(b.geom, ST_ConvexHull(ST_Collect(cone, eye)))
    )
    SELECT geom FROM standing
    UNION ALL
    SELECT ST_ConvexHull(ST_Collect(wall.geom, ST_Scale(wall.geom, ST_Point(k, k), eye)))
    FROM standing s, ST_DumpSegments(ST_ForcePolygonCW(s.geom)) wall,
         least(s.stretch, 1 + ST_MaxDistance(cone, eye) / (ST_Distance(wall.geom, eye) + 1e-3)) AS k
    -- From below the roof, the walls that face the camera hide all that the others do. So a camera
    -- at a window, which the map puts just inside the footprint, is not blinded.
    WHERE (s.stretch IS NOT NULL
           OR ST_IsPolygonCCW(ST_MakePolygon(ST_MakeLine(ARRAY[eye, wall.geom, eye]))))
      AND ST_Area(ST_ConvexHull(ST_Collect(wall.geom, eye))) > 1e-3;
END;
COMMENT ON FUNCTION building_shadows IS
    'Polygons that together are the ground in a view cone that buildings cover or hide.';
