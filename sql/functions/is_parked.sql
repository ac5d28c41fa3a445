CREATE OR REPLACE FUNCTION is_parked(s stop, curb_lane_m float, parked_s float)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN s.is_sure AND (s.curb_m <= curb_lane_m OR s.until_s - s.since_s >= parked_s);
COMMENT ON FUNCTION is_parked IS 'Stationary in the curb lane, or for long enough anywhere.';
