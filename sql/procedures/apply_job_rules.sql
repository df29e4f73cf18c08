-- requires: functions/jobs/identify_run functions/jobs/rename_run functions/lock_many_runs
CREATE PROCEDURE sparkimpact.apply_job_rules(
    since timestamptz DEFAULT NULL, INOUT changed_runs bigint DEFAULT NULL)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    id uuid;
    run sparkimpact.runs;
BEGIN
    PERFORM sparkimpact.lock_many_runs();
    changed_runs := 0;
    FOR id IN
        SELECT r.run_id
        FROM sparkimpact.runs AS r, sparkimpact.identify_run(r) AS named
        WHERE (since IS NULL OR r.start_time >= since)
          AND (r.job, r.labels) IS DISTINCT FROM (named.job, named.labels)
        ORDER BY r.run_id
    LOOP
        -- A loader may have replaced the run since it was read.
        SELECT * INTO run FROM sparkimpact.runs AS r WHERE r.run_id = id FOR UPDATE;
        CONTINUE WHEN NOT FOUND;

        SELECT * INTO run.job, run.labels FROM sparkimpact.identify_run(run);
        PERFORM sparkimpact.rename_run(run);
        changed_runs := changed_runs + 1;
    END LOOP;
END
$$;

REVOKE ALL ON PROCEDURE sparkimpact.apply_job_rules FROM PUBLIC;
GRANT EXECUTE ON PROCEDURE sparkimpact.apply_job_rules TO sparkimpact_admin;

COMMENT ON PROCEDURE sparkimpact.apply_job_rules IS
    'Names and labels the stored runs again, or those from since on, by the present job_rules.';
