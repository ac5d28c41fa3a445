CREATE OR REPLACE FUNCTION evidence(sighting_id bigint)
RETURNS TABLE (track text, type text, colour text, photo text)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT v.track, v.type, v.colour, p.name
    FROM sighting s JOIN vehicle v ON v.id = s.vehicle_id LEFT JOIN photo p ON p.id = s.photo_id
    WHERE s.id = evidence.sighting_id;
END;
COMMENT ON FUNCTION evidence IS 'What a person needs to find the vehicle of a sighting.';
