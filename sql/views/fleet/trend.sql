-- requires: views/fleet/run_costs functions/fleet/percent
CREATE VIEW sparkimpact.trend AS
SELECT date_bin('1 day', r.start_time, timestamptz 'epoch') AS "time", r.job, count(*) AS runs,
       count(*) FILTER (WHERE r.failed) AS failures,
       avg(r.duration_ms::float8) AS avg_duration_ms, max(r.duration_ms) AS peak_duration_ms,
       sum(r.core_hours) AS core_hours, sum(r.idle_core_hours) AS idle_core_hours, sum(r.cost) AS cost,
       sparkimpact.percent(count(r.core_hours), count(*)) AS core_hours_coverage_pct,
       sparkimpact.percent(count(r.cost), count(*)) AS cost_coverage_pct
FROM sparkimpact.run_costs AS r
GROUP BY 1, r.job
ORDER BY 1, r.job;

GRANT SELECT ON sparkimpact.trend TO sparkimpact_reader;

COMMENT ON VIEW sparkimpact.trend IS 'Each job day by day.';
COMMENT ON COLUMN sparkimpact.trend.time IS 'The start of the day, in UTC.';
COMMENT ON COLUMN sparkimpact.trend.job IS 'The job.';
COMMENT ON COLUMN sparkimpact.trend.runs IS 'Number of its runs that started on that day.';
COMMENT ON COLUMN sparkimpact.trend.failures IS 'Number of those that failed.';
COMMENT ON COLUMN sparkimpact.trend.avg_duration_ms IS 'Their mean length, in ms.';
COMMENT ON COLUMN sparkimpact.trend.peak_duration_ms IS 'The longest, in ms.';
COMMENT ON COLUMN sparkimpact.trend.core_hours IS 'Executor cores allocated, in core-hours.';
COMMENT ON COLUMN sparkimpact.trend.idle_core_hours IS 'Those that ran no task, in core-hours.';
COMMENT ON COLUMN sparkimpact.trend.cost IS 'What the executors cost; NULL with no price.';
COMMENT ON COLUMN sparkimpact.trend.core_hours_coverage_pct IS
    'The share of runs whose core-hours are known, in percent.';
COMMENT ON COLUMN sparkimpact.trend.cost_coverage_pct IS
    'The share of runs whose cost is known, in percent.';
