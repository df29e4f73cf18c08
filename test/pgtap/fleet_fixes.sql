-- top_fixes: what each fix saves, counted once, and in what order.
\ir support/made_runs.sql
SELECT no_plan();

CREATE FUNCTION savings(of_job text) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(concat_ws(' ', type, rounded(saving_hours) || 'h', rounded(saving_core_hours) || 'c',
                                    '$' || rounded(saving_cost)), ', ')
        FROM top_fixes(job => of_job));

-- Alone they save 30 and 15 minutes, together 36: four fifths of the sum.
SELECT make_run('overlap', n, '{"expected_saving_ms": 2160000}', jsonb_build_array(
    jsonb_build_object('type', 'skew', 'expected_saving_ms', 1800000, 'advice', 'day ' || n),
    '{"type": "spill", "expected_saving_ms": 900000}'::jsonb, '{"type": "configAudit"}'::jsonb,
    '{"type": "incompleteRun", "actionable": false}'::jsonb))
FROM unnest('{1, 2, 0}'::int[]) AS n;
SELECT is(savings('overlap'), 'skew 1.2h 12c, spill 0.6h 6c, configAudit',
          'overlapping fixes share the joint saving, and with no price there is no cost');
SELECT results_eq(
    $$SELECT runs, job_runs::int, first_seen, last_seen, advice FROM top_fixes WHERE type = 'skew'$$,
    $$VALUES (3, 3, day(0), day(2), 'day 2')$$, 'the advice is from the latest run, not the last loaded');
SELECT results_eq($$SELECT runs, advice FROM top_fixes(day(1), day(2)) WHERE type = 'skew'$$,
                  $$VALUES (1, 'day 1')$$, 'a range includes its start and not its end');

-- Of 5 idle core-hours the shorter run sheds 1. Claims of 2 and 6 divide the other 4.
SELECT make_run('idle', 0, '{"expected_saving_ms": 360000}',
    '[{"type": "skew", "expected_saving_ms": 360000}, {"type": "utilization"},
      {"type": "driverTime", "raw_waste_value": 2},
      {"type": "rightSizing", "evidence": {"predicted_core_hours": 4}},
      {"type": "memoryUtilization", "rule": "idleCores"}]');
SELECT is(savings('idle'), 'rightSizing 3c, skew 0.1h 1c, driverTime 1c, utilization 0c, memoryUtilization',
          'idle capacity is counted once');

SELECT make_run('rest', 0, '{}', '[{"type": "utilization"}, {"type": "driverTime", "raw_waste_value": 2}]');
SELECT is(savings('rest'), 'driverTime 2c, utilization 1.75c',
          'utilization has the rest, but for the 1.25 that leave the cluster 80% busy');

SELECT make_run('cold', 0, '{"expected_saving_ms": 360000}', '[{"type": "coldStart", "expected_saving_ms": 360000}]');
SELECT is(savings('cold'), 'coldStart 0.1h 0c', 'waiting for executors costs time and no cores');

SELECT make_run('alike', 0, '{"expected_saving_ms": 1080000}',
    '[{"type": "stageShape", "stage_id": 1, "expected_saving_ms": 720000},
      {"type": "stageSlowness", "stage_id": 1, "expected_saving_ms": 720000},
      {"type": "gc", "stage_id": 2, "expected_saving_ms": 360000}]');
SELECT is(savings('alike'), 'stageShape 0.2h 2c, gc 0.1h 1c, stageSlowness 0h 0c',
          'a fix that two findings name keeps its whole saving, and takes nothing from the others');

SELECT make_run('twice', 0, '{"expected_saving_ms": 720000}',
    '[{"type": "gc", "expected_saving_ms": 360000}, {"type": "gc", "expected_saving_ms": 360000}]');
SELECT results_eq($$SELECT runs, rounded(saving_hours) FROM top_fixes WHERE job = 'twice'$$,
                  'VALUES (1, 0.2)', 'a key that one run has twice counts that run once');

SELECT make_run('unsized', n, CASE WHEN n > 0 THEN '{"core_hours": null}'::jsonb ELSE '{}' END,
                '[{"type": "utilization"}]')
FROM generate_series(0, 3) AS n;
SELECT results_eq(
    $$SELECT rounded(saving_core_hours), saving_coverage_pct::int, lower_bound FROM top_fixes WHERE job = 'unsized'$$,
    'VALUES (3.75, 25, true)', 'a saving known for one run in four is a lower bound');

SELECT make_run('wide', n, '{"expected_saving_ms": 3600000}',
    (SELECT jsonb_agg(jsonb_build_object('type', 'k' || k, 'expected_saving_ms', 3600))
     FROM generate_series(50 * n, 50 * n + 99) AS k))
FROM generate_series(0, 1) AS n;
SELECT results_eq(
    $$SELECT runs, rounded(saving_hours), count(*)::int FROM top_fixes(job => 'wide') GROUP BY 1, 2 ORDER BY 1$$,
    'VALUES (1, 0.001, 100), (2, 0.002, 50)', 'a job can have many keys');

-- Two stages of a minute each, with three quarters and a quarter of the task time.
CREATE FUNCTION make_failure(name text, run jsonb, first text, second text) RETURNS uuid LANGUAGE sql
RETURN make_run(name, 0, '{"expected_saving_ms": 360000, "failed_jobs": 1, "total_jobs": 2}' || run,
    '[{"type": "jobFailureRate"}, {"type": "stageFailed", "finding_key": "b", "evidence": {"recovered": true}},
      {"type": "stageFailed"}, {"type": "skew", "expected_saving_ms": 360000}]',
    (SELECT jsonb_agg(jsonb_build_object('status', status, 'spent_task_time_ms', ms,
                                         'submitted_at', day(n / 1440.0), 'completed_at', day((n + 1) / 1440.0)))
     FROM (VALUES (0, first, 13500000), (1, second, 4500000)) AS s (n, status, ms)));
CREATE TABLE failures (name, run, first, second, expected) AS VALUES
    ('ended in failure', '{}', 'complete', 'failed', 'stageFailed 10c, skew 0.1h 0c'),
    ('carried on', '{}', 'failed', 'complete', 'stageFailed 3.75c, skew 0.1h 0.625c'),
    ('exited with an error', '{"exit_code": 1}', 'failed', 'complete', 'stageFailed 10c, skew 0.1h 0c'),
    ('was a session', '{"is_interactive": true}', 'complete', 'failed', 'stageFailed 1.25c, skew 0.1h 0.875c'),
    ('recovered', '{"failed_jobs": 0}', 'failed', 'complete', 'skew 0.1h 1c');
SELECT make_failure(name, run::jsonb, first, second) FROM failures;
SELECT alike(savings(name), expected || ', jobFailureRate, stageFailed%', 'a run that ' || name) FROM failures;
SELECT is((SELECT saving_basis FROM top_fixes(job => 'carried on', max_rows => 1)), 'failed runs');
SELECT is((SELECT lost_share(r, ARRAY(SELECT s FROM stages AS s WHERE s.run_id = r.run_id)
                                || jsonb_populate_record(NULL::stages, jsonb_build_object(
                                       'stage_id', 3, 'status', 'failed', 'completed_at', day(1),
                                       'spent_task_time_ms', 18000000)))
           FROM runs AS r WHERE job = 'carried on'), 0.4375::float8,
          'a run that went on after one failure is not all lost by another at its end');
SELECT delete_runs(ARRAY(SELECT run_id FROM runs JOIN failures ON name = job));

-- A run costs 10 x 2 + 40 x 0.5 = 40. The heap is 8 GiB-hours too large, on half as long a run.
INSERT INTO prices (per_core_hour, per_gib_hour, labels) VALUES (2, 0.5, '{"cloud": "yes"}');
SELECT make_run('priced', 0, '{"expected_saving_ms": 1800000, "given_labels": {"cloud": "yes"}}',
    '[{"type": "skew", "expected_saving_ms": 1800000},
      {"type": "memoryUtilization", "rule": "heapOverProvisioned", "raw_waste_value": 29491200}]');
SELECT is(savings('priced'), 'skew 0.5h 5c $20, memoryUtilization 0c $2', 'savings are priced');
SELECT results_eq('SELECT job FROM top_fixes(max_rows => 2)', $$VALUES ('overlap'), ('priced')$$,
                  '12 core-hours with no price rank at the mean price, as 24, above 20');

SELECT set_eq('SELECT job, rounded(sum(saving_core_hours)) FROM top_fixes GROUP BY job',
              'SELECT job, rounded(saving_core_hours) FROM job_stats', 'fixes add up to their job');
SELECT set_eq('SELECT job, rounded(sum(saving_cost)) FROM ranked_findings GROUP BY job',
              'SELECT job, rounded(saving_cost) FROM job_stats', 'and so do single findings');

SELECT make_run('overlap', 3);
SELECT is((SELECT type FROM top_fixes LIMIT 1), 'skew', 'one run without a problem proves little');
SELECT make_run('overlap', 4, '{"failed_jobs": 1}'), make_run('overlap', 5, '{"wall_clock_ms": null}');
SELECT ok(bool_and(active), 'nor does one that failed or was cut short') FROM top_fixes(job => 'overlap');
SELECT make_run('overlap', 6);
SELECT results_eq(
    'SELECT job, type FROM top_fixes OFFSET (SELECT count(*) FROM top_fixes WHERE active)',
    $$VALUES ('overlap', 'skew'), ('overlap', 'spill'), ('overlap', 'configAudit')$$,
    'after two, it comes last');

SELECT make_run('weekly', n, '{}', CASE WHEN n IN (0, 7, 14) THEN '[{"type": "gc"}]'::jsonb ELSE '[]' END)
FROM generate_series(0, 28) AS n;
SELECT ok(active, 'a weekly problem of a daily job is still there after six days')
FROM top_fixes(NULL, day(21), 'weekly');
SELECT ok(NOT active, 'and gone after two weeks') FROM top_fixes(job => 'weekly');

SELECT throws_ok('SELECT top_fixes(max_rows => -1)', '22023', 'max_rows must not be negative');
SELECT throws_ok(
    $$SELECT tally(ARRAY[gen_random_uuid()], '{{1, 2}, {3, 4}}', 1, 0, 0, now(), gen_random_uuid())$$,
    '2202E', 'figures do not match their ids');

SELECT * FROM finish();
