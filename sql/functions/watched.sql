CREATE OR REPLACE FUNCTION watched(place geometry, during tstzrange, continuously boolean)
RETURNS TABLE (spans tstzmultirange, seen_share float)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT range_agg(w.span),
           -- A moving camera's thousands of cones overlap, so some of them tell as much as all.
           (SELECT (ST_Area(seen) + ST_Length(seen)) / (ST_Area(place) + ST_Length(place))
            FROM (
                SELECT ST_Union(ST_Intersection(v.geom, place)) AS seen
                FROM (
                    SELECT geom FROM viewshed
                    JOIN unnest(array_agg(DISTINCT w.viewshed_id)) id USING (id)
                    ORDER BY hashint8(id) LIMIT 50
                ) v
            ) together)
    FROM watch_spans(during) w
    WHERE ST_Intersects(w.geom, place) AND (w.is_continuous OR NOT continuously)
      AND NOT isempty(w.span)
    HAVING count(*) > 0;
END;
COMMENT ON FUNCTION watched IS
    'When any of a place was in view, and how much of it. No row if never.';
