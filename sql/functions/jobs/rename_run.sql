-- requires: tables/runs tables/run_facts functions/jobs/labelled_owner
CREATE FUNCTION sparkimpact.rename_run(run sparkimpact.runs)
RETURNS void
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    run_owner CONSTANT text := sparkimpact.labelled_owner(run.labels);
BEGIN
    UPDATE sparkimpact.runs AS r
    SET given_job = run.given_job, given_labels = run.given_labels,
        job = run.job, labels = run.labels
    WHERE r.run_id = run.run_id;

    UPDATE sparkimpact.run_facts AS f
    SET job = run.job, labels = run.labels, owner = run_owner
    WHERE f.run_id = run.run_id;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.rename_run FROM PUBLIC;

COMMENT ON FUNCTION sparkimpact.rename_run IS
    'Writes the job and labels of a run wherever they are stored.';
