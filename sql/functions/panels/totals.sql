-- requires: views/panels/totals functions/fleet/narrowed
CREATE FUNCTION sparkimpact.totals(
    since timestamptz DEFAULT NULL,
    until timestamptz DEFAULT NULL,
    job text DEFAULT NULL)
RETURNS SETOF sparkimpact.totals
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, sparkimpact, pg_temp
SET jit = off
AS $$
BEGIN
    RETURN QUERY EXECUTE sparkimpact.narrowed('run_costs', 'totals') USING since, until, job;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.totals FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.totals TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.totals IS
    'The view totals over the runs that started from since and before until.';
