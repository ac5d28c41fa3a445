CREATE OR REPLACE FUNCTION vehicles_passing(s stop)
RETURNS TABLE (vehicle_id bigint)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT t.vehicle_id
    FROM (
        SELECT vehicle_id, geom, ST_InterpolatePoint(geom, s.geom) AS abreast_s
        FROM trip
        WHERE box(point(least_x, since_s), point(greatest_x, until_s))
                  && box(point(s.x - 8, s.since_s), point(s.x + 8, s.until_s))
          AND vehicle_id <> s.vehicle_id AND ST_Distance(geom, s.geom) < 8
        OFFSET 0
    ) t
    WHERE t.abreast_s BETWEEN s.since_s AND s.until_s
      -- It goes the same way, from behind to ahead.
      AND (offset_from(s.x, s.y, s.azimuth, ST_StartPoint(t.geom)::point))[0] < -1
      AND (offset_from(s.x, s.y, s.azimuth, ST_EndPoint(t.geom)::point))[0] > 1
      -- One that only rolls up to the same light has not passed.
      AND NOT EXISTS (
          SELECT FROM stop o
          WHERE o.vehicle_id = t.vehicle_id AND o.until_s >= t.abreast_s - 5
            AND o.since_s <= t.abreast_s + 20 AND o.until_s - o.since_s > 3
          OFFSET 0
      );
END;
COMMENT ON FUNCTION vehicles_passing IS 'The traffic that drove past a stopped vehicle.';
