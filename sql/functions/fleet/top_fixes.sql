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
SET enable_memoize = off -- no finding is fetched twice
AS $$
BEGIN
    IF max_rows < 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'max_rows must not be negative';
    END IF;

    -- The limit goes inside, so that advice is fetched only for the rows that are returned.
    RETURN QUERY EXECUTE format(
        'WITH fix_totals AS (%s %s) SELECT * FROM (%s) AS ranked',
        sparkimpact.narrowed('fix_totals'),
        CASE WHEN max_rows IS NOT NULL
             THEN 'ORDER BY score DESC, saving_ms DESC NULLS LAST, last_rank, last_run_id LIMIT $4' END,
        rtrim(pg_get_viewdef('top_fixes'::regclass), ';'))
    USING since, until, job, max_rows;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.top_fixes FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.top_fixes TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.top_fixes IS
    'The view top_fixes over the runs that started from since and before until.';
