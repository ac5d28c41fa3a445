CREATE OR REPLACE VIEW track_points AS
SELECT t.sighting_id, t.vehicle_id, t.seen_at, ST_X(lonlat) AS lon, ST_Y(lonlat) AS lat,
       t.heading_deg, t.heading_error_deg, t.error_m, t.speed_m_per_s, t.speed_error_m_per_s,
       v.track, t.geom
FROM track_point t
JOIN vehicle v ON v.id = t.vehicle_id
CROSS JOIN LATERAL (SELECT ST_Transform(t.geom, 4326) AS lonlat) wgs84;

COMMENT ON VIEW track_points IS 'Where each sighting''s vehicle was then, given all its sightings.';
COMMENT ON COLUMN track_points.heading_deg IS 'Where the nose points, clockwise from true north';
COMMENT ON COLUMN track_points.heading_error_deg IS 'Nine times in ten; 180 if front may be rear';
COMMENT ON COLUMN track_points.error_m IS 'Radius that holds the true position nine times in ten';
COMMENT ON COLUMN track_points.speed_m_per_s IS 'NULL if the vehicle''s state is unknown';
COMMENT ON COLUMN track_points.speed_error_m_per_s IS 'Nine times in ten';
