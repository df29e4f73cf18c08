-- requires: views/fleet/job_stats functions/fleet/narrowed
CREATE FUNCTION sparkimpact.job_stats(
    since timestamptz DEFAULT NULL,
    until timestamptz DEFAULT NULL,
    job text DEFAULT NULL)
RETURNS SETOF sparkimpact.job_stats
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, sparkimpact, pg_temp
SET jit = off
SET work_mem = '128MB'
AS $$
BEGIN
    RETURN QUERY EXECUTE sparkimpact.narrowed('run_costs', 'job_stats') USING since, until, job;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.job_stats FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.job_stats TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.job_stats IS
    'The view job_stats over the runs that started from since and before until.';
