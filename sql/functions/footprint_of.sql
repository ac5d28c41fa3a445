CREATE OR REPLACE FUNCTION footprint_of(s stop)
RETURNS geometry
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ST_Affine(
    ST_MakeEnvelope(-s.length_m / 2, -s.width_m / 2, s.length_m / 2, s.width_m / 2,
                    ST_SRID(s.geom)),
    sin(s.azimuth), -cos(s.azimuth), cos(s.azimuth), sin(s.azimuth), s.x, s.y
);
COMMENT ON FUNCTION footprint_of IS 'The ground that a stopped vehicle covers.';
