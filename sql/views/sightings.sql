CREATE OR REPLACE VIEW sightings AS
SELECT * FROM all_sightings WHERE score >= 0.5;

COMMENT ON VIEW sightings IS 'Confident sightings: one vehicle in one photo.';
COMMENT ON COLUMN sightings.geom IS 'Centre of the footprint';
COMMENT ON COLUMN sightings.score IS 'Probability that it is a real vehicle';
COMMENT ON COLUMN sightings.elevation_m IS 'Of the wheels. NULL if no height datum is known';
COMMENT ON COLUMN sightings.heading_deg IS 'Where the nose points, clockwise from true north';
COMMENT ON COLUMN sightings.seen_heading_deg IS 'The heading from the image alone';
COMMENT ON COLUMN sightings.error_m IS 'Radius that holds the true position nine times in ten';
COMMENT ON COLUMN sightings.visible_fraction IS 'In the frame, and behind no other vehicle';
COMMENT ON COLUMN sightings.paper_score IS 'Product of the visual and the three geographic scores';
