CREATE OR REPLACE VIEW photos AS
SELECT p.id, p.name AS photo, p.path, p.taken_at, p.camera_id,
       ST_X(lonlat) AS lon, ST_Y(lonlat) AS lat, c.elevation_m, c.height_above_ground_m,
       c.heading_deg, c.pitch_deg, c.roll_deg,
       c.width_px, c.height_px, c.focal_x_px AS focal_px, c.focal_y_px, c.cx_px, c.cy_px,
       c.position_accuracy_m, c.angle_accuracy_deg, c.geom
FROM photo p
JOIN camera c ON c.id = p.camera_id
CROSS JOIN LATERAL (SELECT ST_Transform(c.geom, 4326) AS lonlat) wgs84
WHERE p.active;

COMMENT ON VIEW photos IS 'Each photo, at its camera.';
COMMENT ON COLUMN photos.heading_deg IS 'Clockwise from true north';
COMMENT ON COLUMN photos.pitch_deg IS 'Positive upward';
COMMENT ON COLUMN photos.roll_deg IS 'Positive when the right side dips';
