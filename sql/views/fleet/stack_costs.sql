-- requires: tables/run_facts tables/owner_rules tables/call_stack_copies
-- requires: views/fleet/price_list functions/fleet/cost_of functions/fleet/tally functions/fleet/attribute_stack
CREATE VIEW sparkimpact.stack_costs AS
SELECT coalesce(charged.owner, j.owner, 'unattributed') AS owner, charged.call_site,
       j.job, s.id AS stack_id, s.runs, s.measured_runs, s.priced_runs, s.last_seen, s.last_run_id,
       s.sums[8] AS task_time_ms, s.sums[9] AS cpu_ms, s.sums[10] AS gc_ms,
       s.sums[11] AS fetch_wait_ms, s.sums[12] AS serialization_ms,
       greatest(0, s.sums[8] - coalesce(s.sums[9], 0) - coalesce(s.sums[10], 0)
                   - coalesce(s.sums[11], 0) - coalesce(s.sums[12], 0)) AS other_ms,
       s.sums[1] AS busy_core_hours, s.sums[3] AS idle_core_hours,
       s.costs[1] AS busy_cost, s.costs[2] AS idle_cost,
       s.sums[7] AS saving_ms, s.sums[5] AS saving_core_hours, s.costs[3] AS saving_cost
FROM (SELECT f.job, f.owner,
             sparkimpact.tally(
                 f.site_ids, f.site_figures, 3,
                 sparkimpact.cost_of((TABLE sparkimpact.price_list), f.labels, f.start_time, 1, 0),
                 sparkimpact.cost_of((TABLE sparkimpact.price_list), f.labels, f.start_time, 0, 1),
                 f.start_time, f.run_id) AS sites
      FROM sparkimpact.run_facts AS f
      GROUP BY f.job, f.owner) AS j,
     unnest(j.sites) AS s,
     sparkimpact.attribute_stack(
         ARRAY(SELECT ROW(o.*)::sparkimpact.owner_rules FROM sparkimpact.owner_rules AS o),
         (SELECT c.frames FROM sparkimpact.call_stack_copies AS c WHERE c.stack_id = s.id LIMIT 1))
         AS charged;

GRANT SELECT ON sparkimpact.stack_costs TO sparkimpact_reader;

COMMENT ON VIEW sparkimpact.stack_costs IS
    'What each call stack of each job cost over all history, and who pays by the present owner_rules.';
COMMENT ON COLUMN sparkimpact.stack_costs.owner IS
    'The owner of the stack, else of its runs, else unattributed.';
COMMENT ON COLUMN sparkimpact.stack_costs.call_site IS
    'The frame that it is charged at; NULL for runs with no task.';
COMMENT ON COLUMN sparkimpact.stack_costs.job IS 'The job.';
COMMENT ON COLUMN sparkimpact.stack_costs.stack_id IS 'The stack, in the view call_stacks.';
COMMENT ON COLUMN sparkimpact.stack_costs.runs IS 'Number of runs that had it.';
COMMENT ON COLUMN sparkimpact.stack_costs.measured_runs IS
    'Number of those whose core-hours are known.';
COMMENT ON COLUMN sparkimpact.stack_costs.priced_runs IS 'Number of those whose cost is known.';
COMMENT ON COLUMN sparkimpact.stack_costs.last_seen IS 'The start of the last of them.';
COMMENT ON COLUMN sparkimpact.stack_costs.last_run_id IS 'That run.';
COMMENT ON COLUMN sparkimpact.stack_costs.task_time_ms IS
    'Launch to finish, summed over every task attempt of its stages, in ms.';
COMMENT ON COLUMN sparkimpact.stack_costs.cpu_ms IS
    'The part of task_time_ms on a JVM''s CPU, in ms.';
COMMENT ON COLUMN sparkimpact.stack_costs.gc_ms IS 'The part in garbage collection, in ms.';
COMMENT ON COLUMN sparkimpact.stack_costs.fetch_wait_ms IS
    'The part waiting for shuffle blocks, in ms.';
COMMENT ON COLUMN sparkimpact.stack_costs.serialization_ms IS
    'The part deserialising tasks and serialising their results, in ms.';
COMMENT ON COLUMN sparkimpact.stack_costs.busy_core_hours IS
    'Cores that ran its tasks, in core-hours.';
COMMENT ON COLUMN sparkimpact.stack_costs.idle_core_hours IS
    'Its share, by task time, of the idle cores of its runs, in core-hours.';
COMMENT ON COLUMN sparkimpact.stack_costs.busy_cost IS
    'The cost of the busy capacity; NULL with no price.';
COMMENT ON COLUMN sparkimpact.stack_costs.idle_cost IS
    'The cost of the idle capacity; NULL with no price.';
COMMENT ON COLUMN sparkimpact.stack_costs.saving_ms IS
    'How much sooner runs would have ended with its fixes, in ms.';
COMMENT ON COLUMN sparkimpact.stack_costs.saving_core_hours IS
    'What its fixes would have freed, in core-hours.';
COMMENT ON COLUMN sparkimpact.stack_costs.saving_cost IS 'The same in money.';
COMMENT ON COLUMN sparkimpact.stack_costs.other_ms IS
    'The unexplained rest, such as Python workers and outside waits, in ms.';
