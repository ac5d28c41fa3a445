CREATE OR REPLACE VIEW labelling AS
SELECT p.id, p.name AS photo,
       CASE WHEN s.has_bad_ground OR s.has_no_ground OR s.defect IS NOT NULL THEN 'flagged'
            WHEN s.is_done THEN 'done'
            WHEN s.id IS NOT NULL THEN 'started'
            WHEN EXISTS (SELECT FROM label WHERE photo_id = p.id AND superseded_at IS NULL)
            THEN 'done'
            ELSE 'new'
       END AS state,
       s.light, s.has_bad_ground, s.has_no_ground, s.defect, s.camera_raise_m, s.saved_at, c.geom
FROM photo p
LEFT JOIN camera c ON c.id = p.camera_id
LEFT JOIN sheet s ON s.photo_id = p.id
WHERE p.active;

COMMENT ON VIEW labelling IS 'How far each photo has been labelled, at its camera.';
COMMENT ON COLUMN labelling.state IS 'new, started, done or flagged. Only done ones are used';
COMMENT ON COLUMN labelling.light IS 'day or night';
COMMENT ON COLUMN labelling.defect IS 'Why the photo is defective, if it is';
COMMENT ON COLUMN labelling.camera_raise_m IS 'How much higher the labels take the camera to be';
