CREATE OR REPLACE FUNCTION rebuild_roads()
RETURNS void
LANGUAGE sql VOLATILE
BEGIN ATOMIC
    SELECT rebuild_road_surface();
    SELECT rebuild_road_segments();
    SELECT rebuild_junctions();

    DELETE FROM mapped_area;
    -- The margin takes in the sidewalks of a file's outermost streets.
    INSERT INTO mapped_area (cue, geom)
    SELECT cue, ST_Buffer(s.area, 20, 'quad_segs=1')
    FROM source s, unnest(CASE
        WHEN s.kind = 'roadbed' THEN ARRAY['coverage']
        WHEN EXISTS (SELECT FROM roadbed) THEN ARRAY['direction']
        ELSE ARRAY['coverage', 'direction'] END) AS cue
    WHERE s.kind IN ('roadbed', 'centerline', 'osm');
END;
COMMENT ON FUNCTION rebuild_roads IS
    'Derives what the look-ups read from the loaded layers. Every load of a road layer calls it.';
