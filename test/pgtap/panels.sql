-- The views and functions that shape stored runs for the dashboards.
SELECT plan(13);
SET search_path = sparkimpact, public;

SELECT is(percent_decode('a%27b%20%C3%A9%2520'), 'a''b é%20', 'percent_decode undoes one encoding');
SELECT is(percent_decode('100% é+%2'), '100% é+%2', 'what is no escape stays');
SELECT is(percent_decode(''), NULL, 'an empty value is NULL');

INSERT INTO runs (run_id, start_time, close_time)
VALUES (md5('a')::uuid, '2025-01-01 00:00Z', '2025-01-01 00:01Z');
INSERT INTO stages (run_id, stage_id, stage_attempt, name, status, on_critical_path, submitted_at, completed_at)
SELECT md5('a')::uuid, id, attempt, name, status, critical,
       timestamptz '2025-01-01 00:00Z' + start_s * interval '1 s',
       timestamptz '2025-01-01 00:00Z' + end_s * interval '1 s'
FROM (VALUES (0, 0, 'read', 'failed', true, 1, 3), (0, 1, 'read', 'complete', true, 3, 13),
             (1, 0, 'side', 'complete', NULL, 2, 3), (2, 0, 'reused', 'skipped', NULL, NULL, NULL),
             (3, 0, 'write', 'open', false, 40, NULL))
     AS s (id, attempt, name, status, critical, start_s, end_s);

SELECT results_eq($$SELECT * FROM stage_timeline(md5('a')::uuid)$$,
                  $$VALUES ('0 read', 1000::bigint, NULL::bigint, 2000::bigint, NULL::bigint),
                           ('1 side', 2000, NULL, NULL, 1000), ('0.1 read', 3000, 10000, NULL, NULL),
                           ('3 write', 40000, NULL, NULL, 20000)$$,
                  'the timeline has each stage that ran once, and an open one up to the end of the log');
SELECT results_eq($$SELECT stage FROM stage_timeline(md5('a')::uuid, 2)$$,
                  ARRAY['0.1 read', '3 write'], 'a short timeline keeps the longest, in order of start');

INSERT INTO run_facts (run_id, job, start_time, failed, core_hours, idle_core_hours, saving_ms, conf_id,
                       succeeded, labels, fix_ids, fix_figures, site_ids, site_figures)
SELECT md5(id)::uuid, job, timestamptz '2025-01-01Z' + day * interval '1 day', failed, cores, idle, saving,
       md5(conf)::uuid, NOT failed, '{}', '{}', '{}', '{}', '{}'
FROM (VALUES ('a', 'etl', 0, false, 10, 1, 500, '8'), ('b', 'etl', 1, true, 30, 9, NULL, '16'),
             ('c', 'etl', 2, false, 60, NULL, 250, NULL), ('d', 'etl', 3, false, NULL, NULL, NULL, '8'),
             ('e', 'other', 2, false, 5, 5, 1, '16'))
     AS r (id, job, day, failed, cores, idle, saving, conf);

SELECT results_eq($$SELECT runs, failures, core_hours, cost, idle_pct, saving_ms, coverage_pct
                    FROM totals(job => 'etl')$$,
                  $$VALUES (4::bigint, 1::bigint, 100::float8, NULL::float8, 25::float8, 750::float8, 50::float8)$$,
                  'totals leave unknown figures out, also from the base of the idle share');
SELECT is((SELECT runs FROM totals('2025-01-02Z', '2025-01-04Z')), 3::bigint, 'totals keep to their range');

DELETE FROM runs;
INSERT INTO runs (run_id, conf_id) SELECT run_id, conf_id FROM run_facts;
INSERT INTO configuration_copies (conf_id, added_by, properties)
SELECT md5(n)::uuid, md5('a')::uuid, jsonb_build_object('k', n) FROM unnest(ARRAY['8', '16']) AS n;

SELECT results_eq($$SELECT run_id, changed_settings FROM conf_changes('etl')$$,
                  $$VALUES (md5('d')::uuid, 'k: 16 -> 8'), (md5('b')::uuid, 'k: 8 -> 16')$$,
                  'a change of settings is found across a run that logged none');
SELECT results_eq($$SELECT run_id FROM conf_changes('etl', '2025-01-02Z', '2025-01-04Z')$$,
                  ARRAY[md5('b')::uuid], 'changes keep to their range');

INSERT INTO queries (run_id, execution_id, conf_id) VALUES (md5('b')::uuid, 0, md5('8')::uuid);
UPDATE run_facts SET conf_id = md5('16')::uuid;
UPDATE runs SET conf_id = md5('16')::uuid;
SELECT results_eq($$SELECT changed_settings FROM conf_changes('etl')$$, ARRAY['k: 8 -> 16', 'k: 16 -> 8'],
                  'settings that the code made count too');
UPDATE runs SET stages_pruned = true WHERE run_id = md5('a')::uuid;
SELECT results_eq($$SELECT changed_settings FROM conf_changes('etl')$$, ARRAY['k: 8 -> 16'],
                  'but not against a run whose queries were pruned');

INSERT INTO ingest_log (path_id, path, status, bytes, elapsed_ms, read_at,
                        retry, fruitless_reads, crashes, labels, thresholds, analysis_version)
SELECT md5(path)::uuid, path, status, bytes, ms, timestamptz '2025-01-01Z' + minute * interval '1 min',
       false, 0, 0, '{}', '{}', 1
FROM (VALUES ('a', 'loaded', 1000, 100, 1), ('b', 'loaded', 3000, 400, 59), ('c', 'ignored', 7, 1, 2),
             ('d', 'failed', 9, 9, 61)) AS l (path, status, bytes, ms, minute);

SELECT results_eq('SELECT loaded_logs, failed_logs, bytes, bytes_per_second FROM load_throughput()',
                  'VALUES (2::bigint, 0::bigint, 4000::float8, 8000::float8), (0, 1, NULL, NULL)',
                  'throughput is that of the logs that loaded, by the hour');

SELECT throws_ok('SELECT stage_timeline(gen_random_uuid(), -1)', '22023', 'max_stages must not be negative');

SELECT * FROM finish();
