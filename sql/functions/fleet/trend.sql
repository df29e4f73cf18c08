-- requires: functions/fleet/narrowed functions/fleet/metric_expression functions/fleet/percent
-- requires: functions/fleet/is_lower_bound types/trend_point
CREATE FUNCTION sparkimpact.trend(
    metric text,
    since timestamptz DEFAULT NULL,
    until timestamptz DEFAULT NULL,
    job text DEFAULT NULL,
    max_points integer DEFAULT 120)
RETURNS SETOF sparkimpact.trend_point
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, sparkimpact, pg_temp
SET jit = off
SET work_mem = '128MB'
AS $$
DECLARE
    expression CONSTANT text := sparkimpact.metric_expression(metric);
    narrow_runs CONSTANT text := sparkimpact.narrowed('run_costs');
    adds_up CONSTANT boolean := metric !~ '_(pct|share|skew)$';
    first_run timestamptz;
    last_run timestamptz;
    least_seconds numeric;
    width interval;
BEGIN
    IF max_points IS NULL OR max_points < 1 THEN
        RAISE EXCEPTION 'max_points must be at least 1' USING ERRCODE = 'invalid_parameter_value';
    END IF;

    EXECUTE format('SELECT min(start_time), max(start_time) FROM (%s) AS c', narrow_runs)
    INTO first_run, last_run USING since, until, job;

    -- Buckets are of a round width, so that each holds as many hourly or daily runs as the next.
    least_seconds := extract(epoch FROM last_run - first_run) / max_points;
    SELECT make_interval(secs => coalesce(min(seconds), (floor(least_seconds / 86400) + 1) * 86400))
    INTO width
    FROM unnest('{1, 10, 60, 300, 900, 3600, 10800, 21600, 43200}'::integer[]) AS seconds
    WHERE seconds > least_seconds;

    RETURN QUERY EXECUTE format(
        'SELECT bucket, runs, total / nullif(known, 0), peak, CASE WHEN $6 THEN total END,
                sparkimpact.percent(known, runs),
                sparkimpact.is_lower_bound(sparkimpact.percent(known, runs))
         FROM (SELECT date_bin($4, c.start_time, $5) AS bucket, count(*) AS runs,
                      count(%2$s) AS known, max(%2$s::float8) AS peak, sum(%2$s::float8) AS total
               FROM (%1$s) AS c LEFT JOIN sparkimpact.runs AS r ON r.run_id = c.run_id
               GROUP BY 1) AS buckets
         ORDER BY bucket', narrow_runs, expression)
    USING since, until, job, width, first_run, adds_up;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.trend FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.trend TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.trend IS
    'A metric over time, in at most max_points buckets, each with its mean, highest run and sum.';
