-- requires: views/fleet/run_costs tables/runs
CREATE FUNCTION sparkimpact.metric_expression(metric text)
RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    derived CONSTANT jsonb := '{"runs": "1", "failures": "c.failed::integer",
        "duration": "c.duration_ms", "idle_pct": "sparkimpact.percent(c.idle_core_hours, c.core_hours)"}';
    columns jsonb;
BEGIN
    -- Of two columns with one name the later stays: that of run_costs, which is quicker to read.
    SELECT jsonb_object_agg(a.attname, format('%s.%I', source.alias, a.attname) ORDER BY source.alias DESC)
    INTO columns
    FROM (VALUES ('sparkimpact.runs'::regclass, 'r'), ('sparkimpact.run_costs', 'c'))
             AS source (relation, alias)
    JOIN pg_attribute AS a ON a.attrelid = source.relation
    WHERE a.attname = metric AND a.atttypid = ANY ('{integer, bigint, double precision}'::regtype[]);

    IF columns IS NULL AND derived -> metric IS NULL THEN
        RAISE EXCEPTION 'unknown metric "%"', metric
            USING ERRCODE = 'invalid_parameter_value',
                  HINT = 'Use runs, failures, idle_pct or a numeric column of run_costs or runs, '
                         'such as duration_ms, core_hours or cost.';
    END IF;
    RETURN coalesce(derived ->> metric, columns ->> metric);
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.metric_expression FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.metric_expression TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.metric_expression IS
    'The SQL for a metric of trend(), over run_costs AS c and runs AS r.';
