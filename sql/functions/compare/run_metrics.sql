-- requires: tables/runs
CREATE FUNCTION sparkimpact.run_metrics(run sparkimpact.runs)
RETURNS TABLE (metric text, unit text, is_cost boolean, figure double precision)
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 20
BEGIN ATOMIC
VALUES ('wall_clock_ms', 'ms', true, run.wall_clock_ms::double precision),
       ('core_hours', 'core-hours', true, run.core_hours),
       ('memory_gb_hours', 'GiB-hours', true, run.memory_gb_hours),
       ('executor_run_time_ms', 'ms', true, run.executor_run_time_ms),
       ('executor_cpu_time_ms', 'ms', true, run.executor_cpu_time_ms),
       ('gc_time_ms', 'ms', true, run.gc_time_ms),
       ('driver_time_ms', 'ms', true, run.run_ms - run.stages_active_ms),
       ('memory_spill_bytes', 'bytes', true, run.memory_spill_bytes),
       ('disk_spill_bytes', 'bytes', true, run.disk_spill_bytes),
       ('shuffle_read_bytes', 'bytes', true, run.shuffle_read_bytes),
       ('shuffle_write_bytes', 'bytes', true, run.shuffle_write_bytes),
       ('max_skew', 'ratio', true, run.max_skew),
       ('task_skew', 'ratio', true, run.task_skew),
       ('failed_task_rate', 'percent', true, 100.0 * run.failed_tasks / nullif(run.task_count, 0)),
       ('retried_tasks', 'count', true, run.retried_tasks),
       ('input_bytes', 'bytes', false, run.input_bytes),
       ('output_bytes', 'bytes', false, run.output_bytes),
       ('output_rows', 'count', false, run.output_rows),
       ('task_count', 'count', false, run.task_count),
       ('executors_added', 'count', false, run.executors_added),
       ('mean_executors', 'count', false, run.mean_executors),
       ('peak_executors', 'count', false, run.peak_executors);
END;

REVOKE ALL ON FUNCTION sparkimpact.run_metrics FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.run_metrics TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.run_metrics IS
    'The figures by which runs are compared and budgeted. Less of a cost is better; the others are sizes.';
