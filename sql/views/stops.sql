CREATE OR REPLACE VIEW stops AS
SELECT s.id, s.vehicle_id, v.track, v.type, s.since, s.until, s.until_s - s.since_s AS duration_s,
       s.has_arrived, s.has_left, s.curb_m, s.heading_deg, s.error_m, s.street_id, s.n_sightings,
       s.sighting_id, s.geom
FROM stop s JOIN vehicle v ON v.id = s.vehicle_id
WHERE s.is_sure;

COMMENT ON VIEW stops IS
    'Each time that a vehicle stood, from its first sighting there to its last.';
COMMENT ON COLUMN stops.has_arrived IS 'It was seen to. If not, it may have stood longer';
COMMENT ON COLUMN stops.has_left IS 'It was seen to. If not, it may have stood longer';
COMMENT ON COLUMN stops.curb_m IS 'From its centre; negative off the road, NULL with no real curb';
COMMENT ON COLUMN stops.sighting_id IS 'The one that shows it best';
