-- requires: tables/runs
CREATE FUNCTION sparkimpact.stored_run(run_id uuid)
RETURNS sparkimpact.runs
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    run sparkimpact.runs;
BEGIN
    SELECT * INTO run FROM sparkimpact.runs AS r WHERE r.run_id = stored_run.run_id;
    IF NOT FOUND THEN
        RAISE no_data_found USING
            MESSAGE = format('run "%s" is not stored', coalesce(run_id::text, 'NULL')),
            HINT = 'Pass a run_id that ingest() returned, or one from sparkimpact.runs.';
    END IF;
    RETURN run;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.stored_run FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.stored_run TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.stored_run IS 'The row of a run, or an error if there is none.';
