CREATE OR REPLACE FUNCTION least_deviation(
    footprint geometry, centre geometry, heading_deg double precision
)
RETURNS TABLE (deviation_deg double precision)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT min(abs(apart.deg - 360 * round(apart.deg / 360)))
    FROM lawful_headings(footprint, centre) l,
         LATERAL (SELECT least_deviation.heading_deg - l.heading_deg AS deg) apart;
END;
COMMENT ON FUNCTION least_deviation IS
    'One row: the least angle to a lawful heading (NYC3DCars, equation 5). NULL where unmapped.';
