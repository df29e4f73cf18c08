-- requires: tables/runs tables/stages
CREATE FUNCTION sparkimpact.lost_share(run sparkimpact.runs, stages sparkimpact.stages[])
RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    -- A run that ended in failure has to be run again. One that carried on lost only the failed stages.
    SELECT CASE WHEN (run).exit_code <> 0 OR (run).failed_jobs = (run).total_jobs
                     OR s.last_failure > coalesce(s.last_good_start, '-infinity') THEN 1
                ELSE s.failed_ms / nullif(s.all_ms, 0)
                     * (1 - (run).idle_core_ms / 3600000 / nullif((run).core_hours, 0)) END
    FROM (SELECT max(a.completed_at) FILTER (WHERE a.status = 'failed') AS last_failure,
                 max(a.submitted_at) FILTER (WHERE a.status = 'complete') AS last_good_start,
                 sum(a.spent_task_time_ms::float8) FILTER (WHERE a.status = 'failed') AS failed_ms,
                 sum(a.spent_task_time_ms::float8) AS all_ms
          FROM pg_catalog.unnest(stages) AS a) AS s;
END;

REVOKE ALL ON FUNCTION sparkimpact.lost_share FROM PUBLIC;

COMMENT ON FUNCTION sparkimpact.lost_share IS
    'The share of its capacity that a failed run held in vain, from 0 to 1.';
