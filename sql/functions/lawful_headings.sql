CREATE OR REPLACE FUNCTION lawful_headings(footprint geometry, centre geometry)
RETURNS TABLE (heading_deg double precision, side text)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT unnest(j.headings_deg), NULL
    FROM junction j
    WHERE box(j.geom) && box(footprint) AND ST_Distance(j.geom, footprint) = 0
    UNION ALL
    SELECT s.heading_deg + turn.deg,
           CASE WHEN NOT s.two_way THEN NULL
                WHEN ST_IsPolygonCW(ST_MakePolygon(
                    ST_MakeLine(ARRAY[centre, s.geom, centre]))) = (turn.deg = 0) THEN 'right'
                ELSE 'left' END
    FROM segments_under(centre) s,
         (VALUES (0), (180)) AS turn (deg)
    WHERE s.two_way OR turn.deg = 0;
END;
COMMENT ON FUNCTION lawful_headings IS
    'Each lawful heading at a footprint. On a two-way street, side is the half of the street that '
    'a vehicle with that heading would be keeping to.';
