-- requires: types/compare/recent_run tables/run_facts tables/stages functions/compare/stored_run
-- requires: functions/compare/run_settings functions/compare/run_findings
CREATE FUNCTION sparkimpact.recent_runs(job text)
RETURNS SETOF sparkimpact.recent_run
LANGUAGE plpgsql STABLE ROWS 14
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    -- Exit codes 52 and 137 are the verdicts of the JVM and of the kernel.
    out_of_memory CONSTANT text := 'memory|heap space|GC overhead|OOM|(code|status):? (52|137)';
    recent sparkimpact.recent_run;
    run sparkimpact.runs;
    failed boolean;
    slots double precision;
BEGIN
    FOR recent.run_id, recent.succeeded, failed IN
        SELECT f.run_id, f.succeeded, f.failed FROM sparkimpact.run_facts AS f
        WHERE f.job = recent_runs.job
        ORDER BY f.start_time DESC, f.run_id
        LIMIT 14
    LOOP
        run := sparkimpact.stored_run(recent.run_id);
        slots := greatest(1, run.total_slots);
        recent.settings := (SELECT s.submitted || coalesce(s.set_in_code, '{}')
                            FROM sparkimpact.run_settings(run.run_id) AS s);
        recent.heap_peak_bytes := run.heap_peak_bytes;
        recent.spilled := (run.memory_spill_bytes > 0 OR run.disk_spill_bytes > 0) IS TRUE;

        SELECT slots * ceil(max(greatest(s.shuffle_read_bytes, s.memory_bytes_spilled))
                                FILTER (WHERE s.shuffle_read_bytes > 0) / 2 ^ 27 / slots),
               bool_or(concat(s.failure_reason, s.failure_groups, s.retry_failure_groups) ~* out_of_memory)
        INTO recent.partitions_needed, recent.short_of_memory
        FROM sparkimpact.stages AS s
        WHERE s.run_id = run.run_id;

        recent.short_of_memory := recent.short_of_memory IS TRUE OR recent.spilled OR failed OR EXISTS (
            SELECT FROM sparkimpact.run_findings(run.run_id) AS f
            WHERE f.remediation @? '$[*] ? (@.direction == "increase" && @.key like_regex "memory" flag "i")');
        RETURN NEXT recent;
    END LOOP;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.recent_runs FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.recent_runs TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.recent_runs IS 'The last 14 runs of a job, latest first.';
