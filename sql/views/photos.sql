CREATE OR REPLACE VIEW photos AS
SELECT p.id, p.name AS photo, p.path, p.taken_at, p.camera_id,
       ST_X(lonlat) AS lon, ST_Y(lonlat) AS lat, c.elevation_m,
       CASE WHEN NOT in_reserve THEN c.height_above_ground_m END AS height_above_ground_m,
       c.heading_deg, c.pitch_deg, c.roll_deg,
       atan2d(p.fitted_rotation[9], sqrt(p.fitted_rotation[7] ^ 2 + p.fitted_rotation[8] ^ 2))
           AS fitted_pitch_deg,
       c.width_px, c.height_px, c.focal_x_px AS focal_px, c.focal_y_px, c.cx_px, c.cy_px,
       c.is_fisheye, c.position_accuracy_m, c.angle_accuracy_deg,
       CASE WHEN in_reserve OR c.height_note IS NULL THEN c.height_accuracy_m
            WHEN c.origin_lonlat IS NOT NULL AND EXISTS (SELECT FROM elevation_tile)
            THEN c.height_accuracy_m
            ELSE greatest(0.5, 0.15 * c.height_above_ground_m)
       END AS height_accuracy_m,
       c.tilt_accuracy_deg,
       CASE WHEN NOT in_reserve THEN c.height_note END AS height_note,
       c.geom,
       c.distortion[1] AS k1, c.distortion[2] AS k2, c.distortion[3] AS p1, c.distortion[4] AS p2,
       c.distortion[5] AS k3, c.distortion[6] AS k4, c.distortion[7] AS k5, c.distortion[8] AS k6
FROM photo p
JOIN camera c ON c.id = p.camera_id
CROSS JOIN LATERAL (
    SELECT ST_Transform(c.geom, 4326) AS lonlat,
           -- An assumed height is not used while the elevation agrees with the raster.
           coalesce(starts_with(c.height_note, 'in reserve: '), false) AS in_reserve
) derived
WHERE p.active;

COMMENT ON VIEW photos IS 'Each photo, at its camera. Accuracies are one sigma.';
COMMENT ON COLUMN photos.elevation_m IS 'As the source gives it, in the source''s datum';
COMMENT ON COLUMN photos.height_above_ground_m IS 'Where present, it overrules elevation_m';
COMMENT ON COLUMN photos.heading_deg IS 'Clockwise from true north';
COMMENT ON COLUMN photos.pitch_deg IS 'Positive upward';
COMMENT ON COLUMN photos.fitted_pitch_deg IS 'As the vehicles in the photo corrected it';
COMMENT ON COLUMN photos.roll_deg IS 'Positive when the right side dips';
COMMENT ON COLUMN photos.angle_accuracy_deg IS 'Of the heading';
COMMENT ON COLUMN photos.tilt_accuracy_deg IS 'Of the pitch and the roll';
COMMENT ON COLUMN photos.height_note IS 'How the camera stands, if its height is assumed';
