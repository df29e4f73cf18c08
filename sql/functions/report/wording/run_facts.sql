-- requires: functions/report/wording/figure
CREATE FUNCTION sparkimpact.report_run_facts(document jsonb)
RETURNS TABLE (label text, value text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT f.label, left(f.value, 1000)
    FROM jsonb_extract_path(document, 'run') AS run, LATERAL (VALUES
        ('Application', run ->> 'app_name'),
        ('Application id', (run ->> 'app_id') || coalesce(' attempt ' || (run ->> 'app_attempt_id'), '')),
        ('Started', to_char((run ->> 'start_time')::timestamptz AT TIME ZONE 'UTC',
                            'YYYY-MM-DD HH24:MI:SS "UTC"')),
        ('User', run ->> 'spark_user'),
        ('Spark', run ->> 'spark_version'),
        ('Peak executors', sparkimpact.report_figure(run -> 'peak_executors', '')),
        ('Peak cores', sparkimpact.report_figure(run -> 'total_cores', '')),
        ('Stages', sparkimpact.report_figure(run -> 'stage_count', '')),
        ('Tasks', sparkimpact.report_figure(run -> 'task_count', '')),
        ('Read', sparkimpact.report_figure(run -> 'input_bytes', 'bytes')),
        ('Shuffled', sparkimpact.report_figure(run -> 'shuffle_write_bytes', 'bytes')),
        ('Spilled to disk', sparkimpact.report_figure(run -> 'disk_spill_bytes', 'bytes')),
        ('Written', sparkimpact.report_figure(run -> 'output_bytes', 'bytes')),
        ('Labels', (SELECT string_agg(l.key || '=' || l.value, ', ')
                    FROM jsonb_each_text(run -> 'labels') AS l)),
        ('Log', run ->> 'source'),
        ('Run id', run ->> 'run_id')
    ) AS f(label, value)
    WHERE f.value IS NOT NULL OR f.label NOT IN ('Labels', 'Log', 'Run id');
END;

REVOKE ALL ON FUNCTION sparkimpact.report_run_facts(jsonb) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_run_facts(jsonb) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_run_facts(jsonb) IS
    'Part of report(): what the run was and did. A value is NULL if it is unknown.';
