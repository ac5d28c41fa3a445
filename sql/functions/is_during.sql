CREATE OR REPLACE FUNCTION is_during(since timestamptz, until timestamptz, during tstzrange)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN during IS NULL
    OR until >= coalesce(lower(during), '-infinity')
        AND since < coalesce(upper(during), 'infinity');
COMMENT ON FUNCTION is_during IS
    'Whether an event meets a window, which holds its start and not its end. NULL is any time.';
