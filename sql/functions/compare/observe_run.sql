-- requires: tables/stages functions/compare/run_metrics functions/compare/pretty
CREATE FUNCTION sparkimpact.observe_run(run sparkimpact.runs, metric text,
                                        OUT observed double precision, OUT detail text)
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    unit text;
BEGIN
    CASE metric
    WHEN 'wall_clock_ms' THEN
        -- An unfinished run may have overrun already.
        observed := run.run_ms;
        unit := 'ms';
    WHEN 'busy_core_pct' THEN
        observed := CASE WHEN run.task_count > 0 THEN run.busy_core_pct END;
        unit := 'percent';
    WHEN 'memory_spill_bytes' THEN
        SELECT CASE WHEN run.memory_spill_bytes = 0 THEN 0 ELSE max(s.bytes) / 2 ^ 30 END INTO observed
        FROM (SELECT sum(a.spent_memory_spill_bytes) FROM sparkimpact.stages AS a
              WHERE a.run_id = run.run_id
              GROUP BY a.stage_id) AS s (bytes);
        unit := 'GiB in one stage';
    ELSE
        SELECT m.figure, m.unit INTO observed, unit
        FROM sparkimpact.run_metrics(run) AS m
        WHERE m.metric = observe_run.metric;
    END CASE;
    detail := coalesce('It was ' || sparkimpact.pretty(observed, unit) || '.', 'The figure is unknown.');
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.observe_run FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.observe_run TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.observe_run IS
    'The figure that an absolute budget limits, in the unit of that budget.';
