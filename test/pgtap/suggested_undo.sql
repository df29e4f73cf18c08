-- suggested_conf() takes back the change that made a recorded job slower.
SET search_path = public, sparkimpact;
SELECT plan(2);

SELECT count(*)
FROM unnest('{regressed, steady}'::text[]) AS series, generate_series(1, 14) AS run,
     ingest(format('%s/recorded/history/%s.%s.zstd', :'logs', series, to_char(run, 'FM00')));

SELECT results_eq(
    $$SELECT key, value, current_value, supporting_runs FROM suggested_conf('daily-billing')$$,
    $$VALUES ('spark.sql.shuffle.partitions', '16', '5', 6)$$,
    'the partition count goes back to what it was before run 9');
SELECT is_empty($$SELECT FROM suggested_conf('daily-traffic')$$, 'a steady job keeps its settings');

SELECT * FROM finish();
