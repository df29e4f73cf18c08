-- requires: views/fleet/run_costs tables/runs
CREATE FUNCTION sparkimpact.metric_expression(metric text)
RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    expression text := CASE metric
        WHEN 'runs' THEN '1'
        WHEN 'failures' THEN 'c.failed::integer'
        WHEN 'idle_pct' THEN 'sparkimpact.percent(c.idle_core_hours, c.core_hours)'
    END;
BEGIN
    -- Where both have the column, run_costs is quicker to read.
    IF expression IS NULL THEN
        SELECT min(format('%s.%I', source.alias, a.attname)) INTO expression
        FROM (VALUES ('sparkimpact.run_costs'::regclass, 'c'), ('sparkimpact.runs', 'r'))
                 AS source (relation, alias)
        JOIN pg_attribute AS a ON a.attrelid = source.relation
        WHERE a.attname = metric
          AND a.atttypid = ANY ('{integer, bigint, double precision}'::regtype[]);
    END IF;

    IF expression IS NULL THEN
        RAISE EXCEPTION 'unknown metric "%"', metric
            USING ERRCODE = 'invalid_parameter_value',
                  HINT = 'Use runs, failures, idle_pct or a numeric column of run_costs or runs, '
                         'such as duration_ms, core_hours or cost.';
    END IF;
    RETURN expression;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.metric_expression FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.metric_expression TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.metric_expression IS
    'The SQL for a metric of trend(), over run_costs AS c and runs AS r.';
