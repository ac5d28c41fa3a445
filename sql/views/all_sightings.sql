CREATE OR REPLACE VIEW all_sightings AS
SELECT s.id, p.name AS photo, d.x1, d.y1, d.x2, d.y2, s.score, s.type,
       ST_X(lonlat) AS lon, ST_Y(lonlat) AS lat, s.elevation_m, s.heading_deg, s.error_m,
       s.vehicle_id, s.seen_at, s.seen_heading_deg, s.length_m, s.width_m, s.height_m,
       s.visible_fraction,
       s.visual_score, s.elevation_score, s.coverage_score, s.orientation_score, s.paper_score,
       s.method, s.shape, s.track, s.photo_id, s.geom, s.footprint
FROM sighting s
LEFT JOIN photo p ON p.id = s.photo_id
LEFT JOIN detection d ON d.id = s.detection_id
CROSS JOIN LATERAL (SELECT ST_Transform(s.geom, 4326) AS lonlat) wgs84
WHERE p.active IS NOT false;

COMMENT ON VIEW all_sightings IS 'Every sighting, however low its score.';
