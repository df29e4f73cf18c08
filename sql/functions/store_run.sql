-- requires: functions/store_shared_content
-- requires: tables/runs tables/stages tables/queries tables/findings
-- requires: views/configurations views/call_stacks functions/delete_runs
-- requires: functions/jobs/identify_run functions/jobs/rename_run functions/fleet/summarize_run
CREATE FUNCTION sparkimpact.store_run(
    run sparkimpact.runs,
    new_stages sparkimpact.stages[],
    new_queries sparkimpact.queries[],
    new_findings sparkimpact.findings[],
    new_configurations sparkimpact.configurations[],
    new_call_stacks sparkimpact.call_stacks[],
    OUT outcome text,
    OUT stored_findings integer)
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    id CONSTANT uuid := run.run_id;
    given_job CONSTANT text := run.given_job;
    given_labels CONSTANT jsonb := nullif(run.given_labels, '{}');
    stored sparkimpact.runs;
    summary sparkimpact.run_digest;
BEGIN
    run.ingested_at := now();

    -- The row in runs is the lock that loaders of one run queue for, on whichever node they are.
    -- It can appear or vanish while we wait, hence the loop.
    LOOP
        SELECT * INTO stored FROM sparkimpact.runs AS r WHERE r.run_id = id FOR UPDATE;

        run.given_job := coalesce(given_job, stored.given_job);
        run.given_labels := coalesce(given_labels, stored.given_labels, '{}');
        SELECT * INTO run.job, run.labels FROM sparkimpact.identify_run(run);
        EXIT WHEN stored.run_id IS NOT NULL;

        -- Not INSERT ... SELECT, after which Citus sets FOUND even on a conflict.
        INSERT INTO sparkimpact.runs VALUES ((run).*) ON CONFLICT (run_id) DO NOTHING;
        EXIT WHEN FOUND;
    END LOOP;

    IF stored.run_id IS NULL THEN
        outcome := 'added';
    ELSIF run.event_count > stored.event_count
        OR run.event_count = stored.event_count
           AND (run.thresholds, run.analysis_version, run.given_job, run.given_labels)
               IS DISTINCT FROM
               (stored.thresholds, stored.analysis_version, stored.given_job, stored.given_labels)
    THEN
        outcome := 'replaced';
        run.stages_pruned := CASE WHEN run.event_count = stored.event_count THEN stored.stages_pruned END;
        PERFORM sparkimpact.delete_runs(ARRAY[id]);
        INSERT INTO sparkimpact.runs VALUES ((run).*);
    ELSE
        -- A shorter copy changes no figure, but its caller may still name the run.
        IF (run.given_job, run.given_labels) IS DISTINCT FROM (stored.given_job, stored.given_labels)
        THEN
            stored.given_job := run.given_job;
            stored.given_labels := run.given_labels;
            SELECT * INTO stored.job, stored.labels FROM sparkimpact.identify_run(stored);
            PERFORM sparkimpact.rename_run(stored);
        END IF;
        outcome := 'unchanged';
        stored_findings := stored.finding_count;
        RETURN;
    END IF;

    IF run.stages_pruned IS NOT TRUE THEN
        -- An id beyond the range of integer, which Spark cannot write, arrives as NULL.
        INSERT INTO sparkimpact.stages
        SELECT * FROM unnest(new_stages) AS s
        WHERE s.stage_id IS NOT NULL AND s.stage_attempt IS NOT NULL;
        INSERT INTO sparkimpact.queries SELECT * FROM unnest(new_queries);
    END IF;
    INSERT INTO sparkimpact.findings SELECT * FROM unnest(new_findings);

    summary := sparkimpact.summarize_run(run, new_stages, new_findings, new_call_stacks);
    INSERT INTO sparkimpact.run_facts VALUES ((summary.facts).*);

    PERFORM sparkimpact.store_shared_content(id, new_configurations, new_call_stacks || summary.site_stacks);

    stored_findings := run.finding_count;
END
$$;

-- ingest() calls it as the owner. A loader who could call it could store rows that no log gave.
REVOKE ALL ON FUNCTION sparkimpact.store_run FROM PUBLIC;

COMMENT ON FUNCTION sparkimpact.store_run IS
    'The second half of ingest(): stores the rows of one run, unless as good a copy is there.';
