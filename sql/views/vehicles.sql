CREATE OR REPLACE VIEW vehicles AS
SELECT v.id AS vehicle_id, v.type, v.state, ST_X(lonlat) AS lon, ST_Y(lonlat) AS lat,
       v.heading_deg, v.error_m, v.first_seen, v.last_seen, v.heading_error_deg, v.elevation_m,
       v.speed_m_per_s, v.colour, v.paint, v.length_m, v.width_m, v.height_m,
       v.n_sightings, v.score, v.track, v.geom, v.footprint
FROM vehicle v
CROSS JOIN LATERAL (SELECT ST_Transform(v.geom, 4326) AS lonlat) wgs84;

COMMENT ON VIEW vehicles IS 'Physical vehicles, each joining its sightings.';
COMMENT ON COLUMN vehicles.state IS 'stationary, moving (at any time while seen) or unknown';
COMMENT ON COLUMN vehicles.geom IS 'Centre of the footprint; for a moving one, where it is surest';
COMMENT ON COLUMN vehicles.heading_deg IS 'Where the nose points, clockwise from true north';
COMMENT ON COLUMN vehicles.error_m IS 'Radius that holds the true position nine times in ten';
COMMENT ON COLUMN vehicles.heading_error_deg IS 'Nine times in ten; 180 if front may be rear';
COMMENT ON COLUMN vehicles.speed_m_per_s IS 'Mean while seen. NULL if the state is unknown';
COMMENT ON COLUMN vehicles.colour IS 'The plain name of the paint, in the light of the photos';
COMMENT ON COLUMN vehicles.paint IS '#rrggbb';
COMMENT ON COLUMN vehicles.track IS 'Its name in the file of tracks that it came from';
COMMENT ON COLUMN vehicles.score IS 'Of its most confident sighting';
