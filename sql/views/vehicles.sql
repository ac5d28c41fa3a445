CREATE OR REPLACE VIEW vehicles AS
SELECT v.id AS vehicle_id, v.type, v.state, ST_X(lonlat) AS lon, ST_Y(lonlat) AS lat,
       v.heading_deg, v.error_m, v.first_seen, v.last_seen, v.geom
FROM vehicle v
CROSS JOIN LATERAL (SELECT ST_Transform(v.geom, 4326) AS lonlat) wgs84;

COMMENT ON VIEW vehicles IS 'Physical vehicles, each joining its sightings.';
