CREATE OR REPLACE FUNCTION cells_under(ground geometry, area geometry, cell_m float)
RETURNS TABLE (i integer, j integer, share float)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT * FROM (
        SELECT c.i, c.j, ST_Area(ST_ClipByBox2D(ground, c.geom)) / (cell_m * cell_m) AS share
        FROM ST_SquareGrid(cell_m, coalesce(
            ST_Intersection(ST_Envelope(ground), ST_Envelope(area)), ground)) c
        WHERE area IS NULL OR ST_Intersects(area, ST_Expand(c.geom, -1e-3))
        OFFSET 0
    ) cell
    WHERE share > 1e-6;
END;
COMMENT ON FUNCTION cells_under IS
    'The cells of a grid that some ground reaches within an area, and how much of each it covers.';
