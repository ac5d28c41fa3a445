CREATE OR REPLACE VIEW tracks AS
SELECT id AS vehicle_id, type, colour, first_seen, last_seen, speed_m_per_s,
       ST_Length(path) AS distance_m, n_sightings, track, path AS geom
FROM vehicle
WHERE path IS NOT NULL;

COMMENT ON VIEW tracks IS 'The smoothed path of each moving vehicle, straight where it was unseen.';
COMMENT ON COLUMN tracks.speed_m_per_s IS 'Mean from first to last seen, stops included';
