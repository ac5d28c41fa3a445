CREATE OR REPLACE FUNCTION offset_from(x float, y float, azimuth float, other point)
RETURNS point
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (other - point(x, y)) * point(sin(azimuth), -cos(azimuth));
COMMENT ON FUNCTION offset_from IS
    'Where a point lies as seen from a vehicle: [0] is metres ahead and [1] metres to the left.';
