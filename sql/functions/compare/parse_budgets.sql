-- requires: functions/compare/require_choice functions/compare/run_metrics
-- requires: functions/compare/severity_level
CREATE FUNCTION sparkimpact.parse_budgets(budgets jsonb)
RETURNS TABLE (budget text, metric text, allowed double precision)
LANGUAGE plpgsql STABLE ROWS 5
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    -- The metric of each budget, or its default if it takes an object from metric to limit.
    metrics CONSTANT json := '{
        "max_runtime": "wall_clock_ms", "max_core_hours": "core_hours",
        "max_spill": "memory_spill_bytes", "max_skew": "max_skew",
        "max_failed_task_rate": "failed_task_rate", "min_efficiency": "busy_core_pct",
        "max_regression": "wall_clock_ms", "max_stage_regression": "executor_run_time_ms",
        "fail_on_introduced": "findings", "stage_qualities": null}'::json;
    stage_metrics CONSTANT text[] := '{active_ms, executor_run_time_ms, executor_cpu_time_ms,
        memory_spill_bytes, disk_spill_bytes, shuffle_read_bytes, shuffle_write_bytes}'::text[];
    given jsonb;
    figure jsonb;
BEGIN
    IF jsonb_typeof(budgets) IS DISTINCT FROM 'object' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'budgets must be a JSON object',
            HINT = 'For example: {"max_runtime": 600000, "max_regression": 20}.';
    END IF;

    FOR budget, given IN SELECT * FROM jsonb_each(budgets) AS b ORDER BY b.key COLLATE "C" LOOP
        PERFORM sparkimpact.require_choice('budget', budget, ARRAY(SELECT json_object_keys(metrics)));
        metric := metrics ->> budget;

        IF budget = 'stage_qualities' THEN
            IF NOT budgets ? 'max_stage_regression' OR jsonb_typeof(given) <> 'array' OR given = '[]' THEN
                RAISE invalid_parameter_value USING
                    MESSAGE = '"stage_qualities" must be a list, and needs "max_stage_regression"';
            END IF;
            PERFORM sparkimpact.require_choice('stage quality', q,
                                               '{exact, structural, aligned, replanned}')
            FROM jsonb_array_elements_text(given) AS q;
            CONTINUE;
        ELSIF budget = 'fail_on_introduced' THEN
            PERFORM sparkimpact.require_choice('severity', given #>> '{}',
                                               '{critical, warning, info, all}');
            allowed := 0;
            RETURN NEXT;
            CONTINUE;
        ELSIF budget NOT LIKE '%regression' OR jsonb_typeof(given) <> 'object' OR given = '{}' THEN
            given := jsonb_build_object(metric, given);
        END IF;

        FOR metric, figure IN SELECT * FROM jsonb_each(given) AS m ORDER BY m.key COLLATE "C" LOOP
            IF budget LIKE '%regression' THEN
                PERFORM sparkimpact.require_choice(
                    'metric', metric,
                    CASE budget WHEN 'max_stage_regression' THEN stage_metrics
                                ELSE ARRAY(SELECT m.metric FROM sparkimpact.run_metrics(NULL) AS m) END);
            END IF;
            IF jsonb_typeof(figure) <> 'number' OR figure < '0' OR figure > '1e100' THEN
                RAISE invalid_parameter_value USING
                    MESSAGE = format('the limit of budget "%s" must be a number that is not negative', budget),
                    DETAIL = format('It is %s.', figure);
            END IF;
            allowed := figure::float8;
            RETURN NEXT;
        END LOOP;
    END LOOP;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.parse_budgets FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.parse_budgets TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.parse_budgets IS
    'The limits in a budgets object, a row per metric. An error if anything in it is invalid.';
