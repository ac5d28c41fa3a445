CREATE OR REPLACE FUNCTION stops_near(s stop, within_m float)
RETURNS TABLE (other stop, ahead_m float, left_m float)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT o, apart[0], apart[1]
    FROM stop o, offset_from(s.x, s.y, s.azimuth, point(o.x, o.y)) AS apart
    WHERE box(point(o.x, o.since_s), point(o.x, o.until_s))
              && box(point(s.x - within_m, s.since_s), point(s.x + within_m, s.until_s))
      AND abs(o.y - s.y) <= within_m AND o.vehicle_id <> s.vehicle_id;
END;
COMMENT ON FUNCTION stops_near IS 'The other vehicles that stood nearby at the same time.';
