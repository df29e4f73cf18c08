-- requires: tables/runs
CREATE FUNCTION sparkimpact.run_failed(run sparkimpact.runs)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (run.failed_jobs > 0 OR run.exit_code <> 0) IS TRUE;

REVOKE ALL ON FUNCTION sparkimpact.run_failed FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.run_failed TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.run_failed IS
    'Whether a Spark job of the run failed, or its driver exited with an error.';
