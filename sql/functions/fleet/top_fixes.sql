-- requires: views/fleet/top_fixes functions/fleet/narrowed
CREATE FUNCTION sparkimpact.top_fixes(
    since timestamptz DEFAULT NULL,
    until timestamptz DEFAULT NULL,
    job text DEFAULT NULL,
    max_rows bigint DEFAULT NULL)
RETURNS SETOF sparkimpact.top_fixes
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, sparkimpact, pg_temp
SET jit = off
SET work_mem = '128MB'
AS $$
BEGIN
    RETURN QUERY EXECUTE sparkimpact.narrowed('top_fixes') || ' LIMIT $4'
    USING since, until, job, max_rows;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.top_fixes FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.top_fixes TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.top_fixes IS
    'The view top_fixes over the runs that started from since and before until.';
