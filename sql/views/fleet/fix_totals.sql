-- requires: tables/run_facts views/fleet/price_list functions/fleet/cost_of functions/fleet/tally
CREATE VIEW sparkimpact.fix_totals AS
SELECT j.job, j.runs AS job_runs, t.runs, t.measured_runs, t.priced_runs, t.first_seen, t.last_seen,
       t.last_run_id, t.last_position AS last_rank, t.sums[3] AS saving_ms,
       t.sums[1] AS saving_core_hours, t.sums[2] AS saving_gb_hours, t.costs[1] AS saving_cost,
       judged.active,
       -- One number sorts several times faster than two.
       CASE WHEN judged.active THEN judged.worth ELSE -1 / (1 + judged.worth) END AS score
FROM (SELECT f.job, count(*) AS runs, max(f.start_time) AS last_run,
             array_agg(f.start_time) FILTER (WHERE f.succeeded) AS successes,
             sparkimpact.tally(
                 f.fix_ids, f.fix_figures, 1,
                 sparkimpact.cost_of((TABLE sparkimpact.price_list), f.labels, f.start_time, 1, 0),
                 sparkimpact.cost_of((TABLE sparkimpact.price_list), f.labels, f.start_time, 0, 1),
                 f.start_time, f.run_id) AS fixes
      FROM sparkimpact.run_facts AS f
      GROUP BY f.job) AS j,
     LATERAL (SELECT ARRAY(SELECT unnest(j.successes) ORDER BY 1) OFFSET 0) AS successes (starts),
     unnest(j.fixes) AS t,
     -- How many runs had succeeded by then.
     LATERAL (SELECT width_bucket(t.first_seen, successes.starts),
                     width_bucket(t.last_seen, successes.starts),
                     cardinality(successes.starts)) AS count_at (first_seen, last_seen, range_end),
     LATERAL (SELECT
         -- Gone once the successful runs without it would, at its usual rate, have had it twice.
         t.last_seen = j.last_run
             OR (count_at.range_end - count_at.last_seen)::float8 * t.runs
                < 2 * greatest(t.runs, count_at.last_seen - count_at.first_seen + 1),
         -- Runs without a price are ranked at the mean one, or else they would all sink.
         coalesce(t.costs[1], 0) + coalesce(
             t.sums[1] * (1 - t.priced_runs::float8 / nullif(t.measured_runs, 0))
             * (SELECT coalesce(avg(p.per_core_hour), 1) FROM sparkimpact.prices AS p), 0))
         AS judged (active, worth)
WHERE t.id <> '00000000-0000-0000-0000-000000000000';

GRANT SELECT ON sparkimpact.fix_totals TO sparkimpact_reader;

COMMENT ON VIEW sparkimpact.fix_totals IS
    'The figures of top_fixes, without the text of the findings.';
COMMENT ON COLUMN sparkimpact.fix_totals.job IS 'The job.';
COMMENT ON COLUMN sparkimpact.fix_totals.job_runs IS 'Number of runs of the job.';
COMMENT ON COLUMN sparkimpact.fix_totals.runs IS 'Number of runs that had the problem.';
COMMENT ON COLUMN sparkimpact.fix_totals.measured_runs IS
    'Number of those in which saving_core_hours is known.';
COMMENT ON COLUMN sparkimpact.fix_totals.priced_runs IS
    'Number of those in which saving_cost is known.';
COMMENT ON COLUMN sparkimpact.fix_totals.first_seen IS 'The start of the first of them.';
COMMENT ON COLUMN sparkimpact.fix_totals.last_seen IS 'The start of the last.';
COMMENT ON COLUMN sparkimpact.fix_totals.last_run_id IS 'That run.';
COMMENT ON COLUMN sparkimpact.fix_totals.last_rank IS 'The rank of the finding in that run.';
COMMENT ON COLUMN sparkimpact.fix_totals.saving_ms IS
    'Its share of how much sooner those runs would have ended, in ms.';
COMMENT ON COLUMN sparkimpact.fix_totals.saving_core_hours IS
    'What the fix would have freed, in core-hours.';
COMMENT ON COLUMN sparkimpact.fix_totals.saving_gb_hours IS 'The same for memory, in GiB-hours.';
COMMENT ON COLUMN sparkimpact.fix_totals.saving_cost IS 'The same in money; NULL with no price.';
COMMENT ON COLUMN sparkimpact.fix_totals.active IS
    'False once it has gone from the job''s recent runs.';
COMMENT ON COLUMN sparkimpact.fix_totals.score IS
    'What to rank by: the saving in money, or else core-hours, and below zero unless active.';
