CREATE OR REPLACE FUNCTION street_at(centre geometry, azimuth float, lawful_by_m float)
RETURNS TABLE (
    street_id bigint, street_azimuth float, heading_deg float, two_way boolean, geom geometry
)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT street_id, street_azimuth, heading_deg, two_way, geom
    FROM (
        SELECT s.street_id, s.azimuth AS street_azimuth, s.heading_deg, s.two_way, s.geom,
               s.width_m / 2 AS half_m, ST_Distance(s.geom, centre) AS off_m,
               coalesce(cos(s.azimuth - street_at.azimuth), 1) AS agreement
        FROM road_segment s
        WHERE box(s.zone) && box(ST_Expand(centre, 5))
        OFFSET 0
    ) near
    WHERE off_m <= half_m + 5
    -- Distance counts in half widths, so that an avenue keeps its outer lanes from a side road.
    ORDER BY off_m / half_m + 3 * (1 - agreement * agreement)
             + CASE WHEN NOT two_way AND agreement < 0 THEN coalesce(lawful_by_m / half_m, 0)
                    ELSE 0 END
    LIMIT 1;
END;
COMMENT ON FUNCTION street_at IS
    'The piece of street that best fits a place and a grid azimuth; no row off the streets. One '
    'that forbids the direction wins only if no lawful one is within lawful_by_m of fitting as '
    'well.';
