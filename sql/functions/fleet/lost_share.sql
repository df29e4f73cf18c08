-- requires: tables/runs tables/stages
CREATE FUNCTION sparkimpact.lost_share(run sparkimpact.runs, stages sparkimpact.stages[])
RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    -- A run that stopped at its failure has to be run again. One that carried on lost only the failed
    -- stages, and so did a session or a stream, whose earlier results stand.
    SELECT CASE WHEN ((run).is_interactive OR (run).is_streaming) IS NOT TRUE
                     AND ((run).exit_code <> 0 OR (run).failed_jobs = (run).total_jobs
                          OR s.failed_at > coalesce(s.last_good_start, '-infinity')) THEN 1
                ELSE s.failed_ms / nullif(s.all_ms, 0)
                     * (1 - (run).idle_core_ms / 3600000 / nullif((run).core_hours, 0)) END
    FROM (SELECT min(a.completed_at) FILTER (WHERE a.status = 'failed' AND NOT a.recovered) AS failed_at,
                 max(a.submitted_at) FILTER (WHERE a.status = 'complete') AS last_good_start,
                 sum(a.task_ms) FILTER (WHERE a.status = 'failed') AS failed_ms, sum(a.task_ms) AS all_ms
          FROM (SELECT x.status, x.submitted_at, x.completed_at, x.spent_task_time_ms::float8 AS task_ms,
                       bool_or(x.status = 'complete') OVER (PARTITION BY x.stage_id) AS recovered
                FROM pg_catalog.unnest(stages) AS x) AS a) AS s;
END;

REVOKE ALL ON FUNCTION sparkimpact.lost_share FROM PUBLIC;

COMMENT ON FUNCTION sparkimpact.lost_share IS
    'The share of its capacity that a failed run held in vain, from 0 to 1.';
