CREATE OR REPLACE FUNCTION span_of(since timestamptz, until timestamptz, margin_s float)
RETURNS tstzrange
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN since IS NULL THEN 'empty'
            ELSE tstzrange(since - margin_s * interval '1 s', until + margin_s * interval '1 s',
                           '[]') END;
COMMENT ON FUNCTION span_of IS
    'From a first look to a last, with the time either side that they stand for.';
