CREATE FUNCTION sparkimpact.change_pct(before double precision, after double precision)
RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN after = before THEN 0
            WHEN before = 0 THEN (after - before) * 'Infinity'
            ELSE 100 * (after - before) / pg_catalog.abs(before) END;

REVOKE ALL ON FUNCTION sparkimpact.change_pct FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.change_pct TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.change_pct IS
    'The change between two figures in percent of the first: 0 if they are equal, else infinite if that is 0.';
