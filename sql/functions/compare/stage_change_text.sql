-- requires: types/compare/stage_work functions/compare/pretty_change functions/compare/change_pct
CREATE FUNCTION sparkimpact.stage_change_text(b sparkimpact.stage_work, c sparkimpact.stage_work)
RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN nullif(pg_catalog.concat_ws(', ',
    CASE WHEN b.task_count <> c.task_count
         THEN 'tasks ' || sparkimpact.pretty_change(b.task_count, c.task_count, 'count') END,
    CASE WHEN pg_catalog.abs(sparkimpact.change_pct(b.longest_task_ms, c.longest_task_ms)) > 25
         THEN 'longest task ' || sparkimpact.pretty_change(b.longest_task_ms, c.longest_task_ms, 'ms') END,
    CASE WHEN pg_catalog.abs(sparkimpact.change_pct(b.executor_run_time_ms, c.executor_run_time_ms)) > 10
         THEN 'run time ' || sparkimpact.pretty_change(b.executor_run_time_ms,
                                                       c.executor_run_time_ms, 'ms') END,
    CASE WHEN pg_catalog.abs(sparkimpact.change_pct(b.input_bytes, c.input_bytes)) > 10
         THEN 'input ' || sparkimpact.pretty_change(b.input_bytes, c.input_bytes, 'bytes') END,
    CASE WHEN pg_catalog.abs(sparkimpact.change_pct(b.shuffle_read_bytes, c.shuffle_read_bytes)) > 10
         THEN 'shuffle read ' || sparkimpact.pretty_change(b.shuffle_read_bytes,
                                                           c.shuffle_read_bytes, 'bytes') END,
    CASE WHEN pg_catalog.abs(sparkimpact.change_pct(b.disk_spill_bytes, c.disk_spill_bytes)) > 10
         THEN 'spill ' || sparkimpact.pretty_change(b.disk_spill_bytes, c.disk_spill_bytes,
                                                    'bytes') END), '');

REVOKE ALL ON FUNCTION sparkimpact.stage_change_text FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.stage_change_text TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.stage_change_text IS
    'What changed in a stage besides its time, such as "tasks 16 to 5, spill 0 B to 1.2 GiB".';
