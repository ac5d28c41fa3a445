CREATE OR REPLACE VIEW links AS
SELECT id, vehicle_id, sighting_id, other_sighting_id, probability, decided_by FROM link;

COMMENT ON VIEW links IS 'Why two sightings are one vehicle. Its links join all its sightings.';
COMMENT ON COLUMN links.probability IS 'That the two are one vehicle, given the surer links';
COMMENT ON COLUMN links.decided_by IS 'place, motion, appearance, matcher or correction';
