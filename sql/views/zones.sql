CREATE OR REPLACE VIEW zones AS
SELECT id, name, kind, area AS geom FROM zone;

COMMENT ON VIEW zones IS 'The user''s lanes, stops, crosswalks, curbs and count lines.';
COMMENT ON COLUMN zones.geom IS 'One that was drawn as a line is as wide as its kind';
