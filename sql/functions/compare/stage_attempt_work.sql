-- requires: tables/stages tables/queries
CREATE FUNCTION sparkimpact.stage_attempt_work(run_id uuid)
RETURNS TABLE (stage_id integer, label text, on_critical_path boolean, submitted_at timestamptz,
               completed_at timestamptz, active_ms bigint, task_count integer,
               longest_task_ms bigint, run_time_ms bigint, cpu_time_ms double precision,
               memory_spill bigint, disk_spill bigint, input bigint, output bigint,
               shuffle_read bigint, shuffle_write bigint)
LANGUAGE plpgsql STABLE ROWS 100
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN QUERY
    SELECT s.stage_id,
           -- A stage that adaptive execution submits is named after a thread pool.
           concat(CASE WHEN s.name LIKE '$anonfun$%' OR s.name LIKE 'run at %.java:%'
                       THEN coalesce(left(q.description, 60), s.name) ELSE s.name END,
                  ' (' || s.operators || ')'),
           s.on_critical_path, s.submitted_at, s.completed_at,
           coalesce(s.task_active_ms, s.duration_ms), s.task_count, s.task_duration_max,
           s.spent_run_time_ms, s.spent_cpu_time_ms,
           s.spent_memory_spill_bytes, s.spent_disk_spill_bytes,
           s.spent_input_bytes, s.spent_output_bytes,
           s.spent_shuffle_read_bytes, s.spent_shuffle_write_bytes
    FROM sparkimpact.stages AS s
    LEFT JOIN sparkimpact.queries AS q ON q.run_id = s.run_id AND q.execution_id = s.sql_execution_id
    WHERE s.run_id = stage_attempt_work.run_id AND s.status <> 'skipped';
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.stage_attempt_work FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.stage_attempt_work TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.stage_attempt_work IS
    'The figures of stage_work for each stage attempt of a run.';
