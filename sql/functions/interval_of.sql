CREATE OR REPLACE FUNCTION interval_of(moment timestamptz, edges timestamptz[])
RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN cardinality(edges) = 2 THEN 1 ELSE width_bucket(moment, edges) END;
COMMENT ON FUNCTION interval_of IS
    'The index of the edge that starts a time''s interval. A single interval takes every time '
    'and none.';
