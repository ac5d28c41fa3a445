CREATE OR REPLACE FUNCTION expected_headings(footprints geometry[])
RETURNS TABLE (ordinal bigint, heading_deg double precision, keeps_side boolean)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT f.ordinal, l.heading_deg, coalesce(l.side = (SELECT driving_side FROM settings), true)
    FROM unnest(footprints) WITH ORDINALITY AS f (footprint, ordinal),
         ST_Centroid(f.footprint) AS centre,
         lawful_headings(f.footprint, centre) l;
END;
COMMENT ON FUNCTION expected_headings IS
    'The lawful headings at each footprint. keeps_side is false for one that is lawful on the '
    'street but belongs to its other half.';
