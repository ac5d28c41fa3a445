CREATE OR REPLACE FUNCTION compass(heading_deg float)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ('[0:3]={northbound,eastbound,southbound,westbound}'::text[])
    [floor(heading_deg / 90 + 0.5)::int & 3];
COMMENT ON FUNCTION compass IS 'The nearest of the four directions of travel.';
