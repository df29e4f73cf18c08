-- requires: tables/findings views/fleet/fix_totals functions/fleet/percent
-- requires: functions/fleet/is_lower_bound functions/fleet/failure_order
CREATE VIEW sparkimpact.top_fixes AS
-- Citus can join the totals to a sharded table only as a WITH query.
WITH r AS (TABLE sparkimpact.fix_totals)
SELECT r.job, latest.finding_key, latest.type, latest.rule, latest.severity, latest.location,
       r.active, r.runs, r.job_runs, sparkimpact.percent(r.runs, r.job_runs) AS frequency_pct,
       r.first_seen, r.last_seen,
       r.saving_ms, r.saving_ms / 3600000 AS saving_hours, r.saving_core_hours, r.saving_gb_hours,
       r.saving_cost,
       CASE WHEN r.saving_ms IS NOT NULL THEN 'shorter run'
            WHEN r.saving_core_hours IS NULL THEN NULL
            WHEN sparkimpact.failure_order(latest.type) IS NOT NULL THEN 'failed runs'
            WHEN r.saving_core_hours = 0 AND r.saving_gb_hours > 0 THEN 'less memory'
            ELSE 'idle capacity' END AS saving_basis,
       sparkimpact.percent(r.measured_runs, r.runs) AS saving_coverage_pct,
       sparkimpact.percent(r.priced_runs, r.runs) AS cost_coverage_pct,
       sparkimpact.is_lower_bound(sparkimpact.percent(r.measured_runs, r.runs),
                                  sparkimpact.percent(r.priced_runs, r.runs)) AS lower_bound,
       latest.advice, latest.remediation, r.last_run_id
FROM r
JOIN sparkimpact.findings AS latest ON latest.run_id = r.last_run_id AND latest.rank = r.last_rank
ORDER BY r.score DESC, r.saving_ms DESC NULLS LAST, r.last_rank, r.last_run_id;

GRANT SELECT ON sparkimpact.top_fixes TO sparkimpact_reader;

COMMENT ON VIEW sparkimpact.top_fixes IS
    'What to fix first: one row per job and finding_key over all history. Savings can be added up.';
COMMENT ON COLUMN sparkimpact.top_fixes.job IS 'The job.';
COMMENT ON COLUMN sparkimpact.top_fixes.finding_key IS
    'What identifies the problem from run to run.';
COMMENT ON COLUMN sparkimpact.top_fixes.type IS 'The detector that found it.';
COMMENT ON COLUMN sparkimpact.top_fixes.rule IS 'The rule of that detector, if it has several.';
COMMENT ON COLUMN sparkimpact.top_fixes.severity IS 'Its severity when last seen.';
COMMENT ON COLUMN sparkimpact.top_fixes.location IS 'The call site or query, when last seen.';
COMMENT ON COLUMN sparkimpact.top_fixes.active IS
    'False once it has gone from the job''s recent runs; such rows come last.';
COMMENT ON COLUMN sparkimpact.top_fixes.runs IS 'Number of runs that had it.';
COMMENT ON COLUMN sparkimpact.top_fixes.job_runs IS 'Number of runs of the job.';
COMMENT ON COLUMN sparkimpact.top_fixes.frequency_pct IS
    'The share of the job''s runs that had it, in percent.';
COMMENT ON COLUMN sparkimpact.top_fixes.first_seen IS 'The start of the first run that had it.';
COMMENT ON COLUMN sparkimpact.top_fixes.last_seen IS 'The start of the last.';
COMMENT ON COLUMN sparkimpact.top_fixes.saving_ms IS
    'Its share of how much sooner those runs would have ended, in ms.';
COMMENT ON COLUMN sparkimpact.top_fixes.saving_hours IS 'The same in hours.';
COMMENT ON COLUMN sparkimpact.top_fixes.saving_core_hours IS
    'What the fix would have freed, in core-hours.';
COMMENT ON COLUMN sparkimpact.top_fixes.saving_gb_hours IS 'The same for memory, in GiB-hours.';
COMMENT ON COLUMN sparkimpact.top_fixes.saving_cost IS 'The same in money; NULL with no price.';
COMMENT ON COLUMN sparkimpact.top_fixes.saving_basis IS
    'shorter run (by replay), idle capacity, less memory or failed runs; NULL with no estimate.';
COMMENT ON COLUMN sparkimpact.top_fixes.saving_coverage_pct IS
    'The share of its runs in which saving_core_hours is known, in percent.';
COMMENT ON COLUMN sparkimpact.top_fixes.cost_coverage_pct IS
    'The share of its runs in which saving_cost is known, in percent.';
COMMENT ON COLUMN sparkimpact.top_fixes.lower_bound IS
    'Whether the saving rests on under 60% of its runs, and so reads as "at least".';
COMMENT ON COLUMN sparkimpact.top_fixes.advice IS
    'What is wrong and what to do, from the last run that had it.';
COMMENT ON COLUMN sparkimpact.top_fixes.remediation IS
    'The fix as an array of steps, from that run.';
COMMENT ON COLUMN sparkimpact.top_fixes.last_run_id IS 'That run.';
