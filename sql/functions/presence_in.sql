CREATE OR REPLACE FUNCTION presence_in(during tstzrange, area geometry)
RETURNS SETOF presence
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT * FROM presence WHERE area IS NULL AND is_during(seen_at, seen_at, during)
    UNION ALL
    SELECT * FROM presence
    WHERE area IS NOT NULL AND is_during(seen_at, seen_at, during)
      AND street_id = ANY(0::bigint || ARRAY(
          SELECT DISTINCT street_id FROM road_segment WHERE ST_DWithin(zone, on_map(area), 10)))
      AND box(on_map(area)) @> point(x, y)
      AND ST_Intersects(on_map(area), ST_Point(x, y, ST_SRID(on_map(area))));
END;
COMMENT ON FUNCTION presence_in IS
    'The sightings in a window and an area, each within its viewshed.';
