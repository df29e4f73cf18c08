-- compare() and check_budgets() on made-up runs. test/cluster/test_compare.py has recorded ones.
\ir support/made_runs.sql
\ir support/configure.sql
SELECT no_plan();

-- A stage for each word: its stable fingerprint, then its structure, query and ms if any.
CREATE FUNCTION stages_of(words text) RETURNS jsonb LANGUAGE sql
RETURN (SELECT jsonb_agg(jsonb_build_object(
                   'status', 'complete', 'name', p[1] || ' at Job.scala:' || n, 'stable_fingerprint', p[1] || p[2],
                   'structural_key', nullif(p[3], ''), 'sql_execution_id', nullif(p[4], ''),
                   'task_active_ms', coalesce(p[5], '1000'), 'spent_run_time_ms', coalesce(p[5], '1000'))
                   ORDER BY n)
        FROM string_to_table(words, ' ') WITH ORDINALITY AS w (word, n),
             regexp_match(word, '^([a-z]+)(\d*)(?:/([a-z]*)/(\d*))?(?:=(\d+))?$') AS p);
CREATE FUNCTION staged(words text) RETURNS uuid LANGUAGE sql
RETURN make_run(words, 0, stages => stages_of(words));
CREATE FUNCTION pairing(baseline text, candidate text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    b CONSTANT uuid := staged(baseline);
    c CONSTANT uuid := staged(candidate);
BEGIN
    RETURN (SELECT string_agg(concat(match, (before).stage_ids, (after).stage_ids), ' ') FROM stage_changes(b, c));
END
$$;

SELECT is(pairing(b, c), expected, what) FROM (VALUES
    ('a b', 'b a=1500', 'exact{1}{2} exact{2}{1}', 'stages pair in any order, the largest change first'),
    ('a a z', 'a a a z', 'added{3} exact{1}{1} exact{2}{2} exact{3}{4}', 'a loop lines up from its start'),
    ('a b=5000', 'a', 'removed{2} exact{1}{1}', 'a stage that went is a change of its whole time'),
    ('a/s/1', 'b/s/7', 'structural{1}{1}', 'other literals'),
    ('a1', 'x a2', 'added{1} aligned{1}{2}', 'code without a plan that moved to another line'),
    ('a/s/1 b/t/1 c/u/1', 'd/v/2 c/u/2', 'replanned{1,2}{1} exact{3}{2}', 'the rest of a query'),
    ('a/s/1', 'b/t/1', 'removed{1} added{1}', 'queries with nothing in common')) AS t (b, c, expected, what);

SELECT staged('p/s/3') AS b, staged('q/t/4') AS c \gset
INSERT INTO queries (run_id, execution_id, structural_key) VALUES (:'b', 3, 'k'), (:'c', 4, 'k');
SELECT is(pairing('p/s/3', 'q/t/4'), 'replanned{1}{1}', 'a query none of whose stages is left');

SELECT make_run('billing', 0, configured('{"same": "1", "a": "1", "gone": "1", "secret": null}'),
                '[{"type": "skew", "severity": "info"}, {"type": "gc", "severity": "info"},
                  {"type": "spill", "severity": "info"}, {"type": "shuffle", "severity": "info"}]',
                stages_of('a=100000 b=10')) AS b,
       make_run('billing', 1, lasting(45) || configured('{"same": "1", "a": "2", "secret": "shown"}')
                          || '{"core_hours": 20, "checks_not_run": {"gc": "lostEvents"}}',
                '[{"type": "skew", "severity": "critical"}, {"type": "shuffle", "severity": "info"},
                  {"type": "tinyTask", "severity": "info"}, {"type": "x", "actionable": false}]',
                stages_of('a=110000 b=90')) AS c \gset
INSERT INTO queries (run_id, execution_id, conf_id)
VALUES (:'c', 0, (configured('{"in.code": "5"}') ->> 'conf_id')::uuid);
CREATE TABLE compared AS SELECT * FROM compare(:'b', :'c');
CREATE FUNCTION section(name text) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(subject || ' ' || change, ', ' ORDER BY position) FROM compared WHERE section = name);

SELECT results_eq(
    'SELECT section, change, delta, delta_pct, detail FROM compared WHERE position = 1',
    $$VALUES ('verdict', 'mixed', -900000::float8, -25::float8,
              'The candidate took 25% less time (60.0 min to 45.0 min) and held 100% more core-hours.')$$,
    'sooner but dearer is mixed');
SELECT is(section('finding'), 'tinyTask introduced, skew escalated, spill resolved, gc unchecked');
SELECT is(section('setting'), 'a changed, gone removed, in.code added');
SELECT is((SELECT change FROM compared WHERE subject = 'gc_time_ms'), 'unknown', 'a missing figure is not 0');
SELECT throws_ok(format('SELECT compare(%L, %L)', :'b', md5('')), 'P0002',
                 format('run "%s" is not stored', md5('')::uuid));
SELECT throws_ok(format('SELECT compare(NULL, %L)', :'b'), 'P0002', 'run "NULL" is not stored');

CREATE TABLE lesser AS
SELECT how, make_run(how, 0, '{"core_hours": 1}' || how::jsonb, stages => stages_of('a=5')) AS run, expected
FROM (VALUES
    ('{}', 'metric better, stage better, stage removed, finding resolved'),
    ('{"wall_clock_ms": null}', 'metric unknown, stage unknown, stage unknown, finding unchecked'),
    ('{"compacted": true}', 'metric unknown, stage unknown, stage unknown, finding unchecked'),
    ('{"failed_jobs": 1}', 'metric unknown, stage unknown, stage unknown, finding unchecked'))
    AS t (how, expected);
SELECT is((SELECT string_agg(section || ' ' || change, ', ' ORDER BY position) FROM compare(:'b', run)
           WHERE subject IN ('core_hours', 'spill') OR section = 'stage'), expected, 'less work in ' || how)
FROM lesser;

CREATE FUNCTION checked(run uuid, budgets jsonb, baseline uuid DEFAULT NULL) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(concat_ws(' ', status, rounded(observed)), ', ') FROM check_budgets(run, budgets, baseline));

SELECT is(checked(:'c', budgets::jsonb, :'b'), expected, budgets) FROM (VALUES
    ('{"max_runtime": 2700000}', 'pass 2700000'),
    ('{"max_runtime": 2699999}', 'violation 2700000'),
    ('{"max_core_hours": 19}', 'violation 20'),
    ('{"max_skew": 9, "max_spill": 9, "min_efficiency": 0, "max_failed_task_rate": 9}',
     'inconclusive, inconclusive, inconclusive, inconclusive'),
    ('{"max_regression": 0}', 'pass -25'),
    ('{"max_regression": {"core_hours": 50, "gc_time_ms": 50}}', 'violation 100, inconclusive'),
    ('{"max_stage_regression": 10}', 'pass 10'),
    ('{"max_stage_regression": {"active_ms": 9, "disk_spill_bytes": 9}}', 'violation 10, inconclusive'),
    ('{"max_stage_regression": 9, "stage_qualities": ["aligned"]}', 'inconclusive'),
    ('{"fail_on_introduced": "warning"}', 'violation 1'),
    ('{"fail_on_introduced": "all"}', 'violation 2')) AS t (budgets, expected);
SELECT is(checked(:'b', '{"fail_on_introduced": "warning"}', :'c'), 'pass 0', 'lesser findings pass');

SELECT make_run('usual', n, lasting(m) || '{"disk_spill_bytes": 0}',
                CASE n WHEN 1 THEN '[{"type": "gc", "severity": "info"}]' ELSE '[]' END::jsonb)
FROM unnest('{50, 60, 600}'::float8[]) WITH ORDINALITY AS d (m, n);
SELECT make_run('usual', 9, lasting(1)),
       make_run('usual', 4, lasting(90) || '{"disk_spill_bytes": 1, "memory_spill_bytes": 3221225472,
                                             "task_count": 50, "failed_tasks": 1, "busy_core_pct": 40}',
                '[{"type": "gc", "severity": "info"}]',
                '[{"spent_memory_spill_bytes": 1073741824}, {"spent_memory_spill_bytes": 2147483648}]') AS slow,
       make_run('usual', 5, '{"wall_clock_ms": null}') AS cut,
       make_run('usual', 6, '{"failed_jobs": 1}') AS failed,
       make_run('usual', 7, '{"checks_not_run": {"skew": "noFinishedStage"}}') AS unchecked \gset
SELECT is(checked(run::uuid, budgets::jsonb), expected, what) FROM (VALUES
    (:'slow', '{"max_regression": 20}', 'violation 50', 'the usual is the median of earlier runs'),
    (:'slow', '{"max_regression": {"disk_spill_bytes": 1000}}', 'violation Infinity', 'growth from nothing'),
    (:'slow', '{"fail_on_introduced": "all"}', 'pass 0', 'a finding that the job has had is not new'),
    (:'slow', '{"max_spill": 2, "min_efficiency": 41, "max_failed_task_rate": 2}',
     'pass 2, pass 2, violation 40', 'the absolute budgets'),
    (:'c', '{"max_regression": 20}', 'inconclusive', 'one earlier run is not what is usual'),
    (:'cut', '{"max_runtime": 9000000}', 'inconclusive 3600000, inconclusive', 'an unfinished log cannot pass'),
    (:'cut', '{"max_runtime": 1000}', 'violation 3600000, inconclusive', 'but can be over already'),
    (:'failed', '{"max_runtime": 9000000}', 'pass 3600000, inconclusive', 'a failed run is in doubt'),
    (:'unchecked', '{"fail_on_introduced": "all"}', 'inconclusive', 'a check that could not run'))
    AS t (run, budgets, expected, what);
SELECT is(checked(:'slow', '{"max_regression": 99}', :'cut'), 'inconclusive', 'an unfinished baseline');

SELECT make_run('even', 0, '{"task_skew": 0.5, "executors_added": 4}') AS even,
       make_run('even', 1, '{"task_skew": 0.75, "executors_added": 5}') AS uneven,
       make_run('even', 2, '{"skipped_lines": 1}') AS garbled \gset
SELECT results_eq(
    format($$SELECT subject, change FROM compare(%L, %L) WHERE delta <> 0$$, :'even', :'uneven'),
    $$VALUES ('task_skew', 'worse'), ('executors_added', 'higher')$$, 'skew is a cost, executors a size');
SELECT is(checked(:'uneven', '{"max_regression": {"task_skew": 40, "executors_added": 40}}', :'even'),
          'pass 25, violation 50', 'and both can be budgeted');
SELECT is((SELECT string_agg(budget, ' ') FROM check_budgets(run::uuid, '{}', baseline::uuid)), expected, what)
FROM (VALUES
    (:'cut', :'even', 'run_complete', 'a log that stops early'),
    (:'garbled', :'even', 'parse_incomplete', 'unreadable lines'),
    (:'even', :'garbled', 'parse_incomplete', 'unreadable lines in the baseline'))
    AS t (run, baseline, expected, what);

DELETE FROM stages WHERE run_id = :'b';
UPDATE runs SET stages_pruned = true WHERE run_id = :'b';
SELECT results_eq(
    format($$SELECT subject FROM compare(%L, %L) WHERE section IN ('stage', 'setting', 'caveat')$$, :'b', :'c'),
    $$VALUES ('a'), ('gone'), ('stages')$$, 'what was pruned from one run is not new in the other');

SELECT throws_like(format('SELECT check_budgets(%L, %L)', :'c', budgets), message, coalesce(budgets, 'NULL'))
FROM (VALUES
    (NULL, 'budgets must be a JSON object'),
    ('[]', 'budgets must be a JSON object'),
    ('{"max_time": 1}', 'unknown budget "max_time"'),
    ('{"max_runtime": -1}', '%"max_runtime" must be a number%'),
    ('{"max_runtime": "1h"}', '%"max_runtime" must be a number%'),
    ('{"max_runtime": 1e999}', '%"max_runtime" must be a number%'),
    ('{"max_regression": {}}', '%"max_regression" must be a number%'),
    ('{"max_regression": {"speed": 1}}', 'unknown metric "speed"'),
    ('{"max_stage_regression": {"input_bytes": 1}}', 'unknown metric "input_bytes"'),
    ('{"fail_on_introduced": true}', 'unknown severity "true"'),
    ('{"stage_qualities": ["exact"]}', '%needs "max_stage_regression"'),
    ('{"max_stage_regression": 1, "stage_qualities": ["good"]}', 'unknown stage quality "good"'))
    AS t (budgets, message);

SELECT * FROM finish();
