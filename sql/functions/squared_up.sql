CREATE OR REPLACE FUNCTION squared_up(footprint geometry)
RETURNS TABLE (
    cos double precision, sin double precision, box box2d,
    area_m2 double precision, is_rectangle boolean
)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    -- Each OFFSET 0 has its columns worked out once, however often they are used.
    -- ST_ClipByBox2D goes wrong where a vertex lies exactly on the box, so the box shrinks a hair.
    SELECT cos, sin, ST_Expand(box, -1e-8, -1.7e-8), area_m2,
           (ST_XMax(box) - ST_XMin(box)) * (ST_YMax(box) - ST_YMin(box)) < area_m2 * (1 + 1e-8)
    FROM (
        SELECT cos, sin, Box2D(ST_Affine(footprint, cos, sin, -sin, cos, 0, 0)) AS box,
               ST_Area(footprint) AS area_m2
        FROM (
            SELECT sin(azimuth) AS cos, cos(azimuth) AS sin
            FROM (
                SELECT ST_Azimuth(ST_PointN(ring, 1), ST_PointN(ring, 2)) AS azimuth
                FROM (SELECT ST_ExteriorRing(footprint) AS ring OFFSET 0) outline
                OFFSET 0
            ) first_side
            OFFSET 0
        ) turn
        OFFSET 0
    ) turned;
END;
COMMENT ON FUNCTION squared_up IS
    'One row: the turn that lays the first side of a footprint along x, and its box after that turn.';
