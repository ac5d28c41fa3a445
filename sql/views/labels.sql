CREATE OR REPLACE VIEW labels AS
SELECT l.id, p.name AS photo, l.track, l.class, l.x1, l.y1, l.x2, l.y2, l.occlusion, l.truncated,
       ST_X(lonlat) AS lon, ST_Y(lonlat) AS lat, l.elevation_m, l.heading_deg,
       l.length_m, l.width_m, l.height_m,
       coalesce(l.range_m, ST_Distance(l.geom, c.geom)) AS range_m, l.photo_id,
       coalesce(l.origin, CASE WHEN l.source_id IS NULL THEN 'drawn' ELSE 'file' END) AS origin,
       l.is_adjusted, l.is_box_corrected, l.visible_fraction IS NOT NULL AS is_occlusion_suggested,
       l.shape, l.geom
FROM label l
JOIN photo p ON p.id = l.photo_id
JOIN camera c ON c.id = p.camera_id
CROSS JOIN LATERAL (SELECT ST_Transform(l.geom, 4326) AS lonlat) wgs84
WHERE l.superseded_at IS NULL AND p.active
  AND (l.source_id IS NULL OR NOT EXISTS (SELECT FROM sheet WHERE photo_id = p.id));

COMMENT ON VIEW labels IS 'Ground truth. Class ignore marks a region that counts neither way.';
COMMENT ON COLUMN labels.range_m IS 'Distance from the camera';
COMMENT ON COLUMN labels.origin IS 'file, drawn, click, or a suggestion that a person accepted';
COMMENT ON COLUMN labels.is_adjusted IS 'A person has moved it from where its origin had it';
COMMENT ON COLUMN labels.is_box_corrected IS 'False if the box is the shape''s own';
