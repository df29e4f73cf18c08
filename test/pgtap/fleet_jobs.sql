-- Which job a run belongs to, and its labels.
\ir support/made_runs.sql
SELECT no_plan();

SELECT is(stable_name(name), expected, name)
FROM (VALUES
    ('load_1774915200000', 'load'),
    ('my-app-1605592986890316782', 'my-app'),
    ('Conformance 1.2.0 trades 3 2026-03-31 1', 'Conformance 1.2.0 trades 3 1'),
    ('job-313-run-18', 'job-313-run'),
    ('etl-9bb436c8-a342-401c-8cb3-e95fdd883b28', 'etl'),
    ('etl_20260331', 'etl'),
    ('etl20260331', 'etl'),
    ('etl_2026033123_eu', 'etl_eu'),
    ('20260331T235959Z-etl', 'etl'),
    ('dag.task scheduled__2026-03-31T00:00:00+00:00', 'dag.task scheduled'),
    ('nativespark-orders-jr_0f1e2d3c4b5a69788796a5b4c3d2e1f0', 'nativespark-orders'),
    ('Taxi_2025_06_27_00_24_44', 'Taxi'),
    ('hourly-2016-10-05:21', 'hourly'),
    ('sync (2026-03-31 04:05:06.789)', 'sync'),
    ('sync [2026-03-31] orders', 'sync orders'),
    ('ingest dt=2026/3/7 region=eu', 'ingest dt region=eu'),
    ('report 31.03.2026', 'report'),
    ('report 03/31/2026', 'report'),
    ('report Tue Mar 31 04:05:06 UTC 2026', 'report'),
    ('report 31-Mar-2026', 'report'),
    ('close 2026-03', 'close'),
    ('train 4f9c2ab', 'train'),
    ('copy application_1700000000000_0042', 'copy'),
    ('load dt=2026-03-31/hr=05', 'load dt/hr'),
    ('2026-03-31', '')
) AS cases (name, expected);

SELECT is(stable_name(name), name, name || ' is kept')
FROM unnest(ARRAY['tpcds-q72', 's3-sync-v2', 'ec2 top 1000', 'feed2024', 'facade', 'b2b_360',
                  'market-2030', 'dry-run', 'sha256', 'größe 5']) AS name;

CREATE FUNCTION named(name text, properties jsonb DEFAULT '{}', run jsonb DEFAULT '{}') RETURNS runs
LANGUAGE plpgsql AS $$
DECLARE
    id CONSTANT uuid := make_run(name, (SELECT count(*) FROM runs),
                                 run || jsonb_build_object('job_properties', properties));
BEGIN
    RETURN (SELECT r FROM runs AS r WHERE r.run_id = id);
END
$$;

SELECT is((named(name, properties::jsonb)).job, expected, expected)
FROM (VALUES
    ('Databricks Shell', '{"tag.JobId": "313", "spark.databricks.clusterUsageTags.orgId": "7"}', 'databricks/7/313'),
    ('Databricks Shell', '{"spark.databricks.clusterUsageTags.clusterName": "job-9-run-18"}', 'databricks/9'),
    ('Databricks Shell', '{"spark.databricks.notebook.path": "/Users/ann/churn"}', '/Users/ann/churn'),
    ('Databricks Shell', '{"tag.JobId": "1", "spark.openlineage.parentJobName": "dag.load"}', 'dag.load'),
    ('arrow-spark', '{"spark.yarn.appMasterEnv.AIRFLOW_CTX_DAG_ID": "d", "spark.yarn.appMasterEnv.AIRFLOW_CTX_TASK_ID": "t"}', 'd.t'),
    ('x', '{"spark.glue.JOB_NAME": "orders"}', 'orders'),
    ('x', '{"spark.kubernetes.namespace": "ads", "spark.kubernetes.driver.label.sparkoperator.k8s.io/app-name": "pi-1605592986890316782"}', 'ads/pi'),
    ('x', '{"spark.glue.JOB_NAME": "orders", "spark.sparkimpact.job": "mine"}', 'mine'),
    ('pyspark-shell', '{"main": "rollup.py"}', 'rollup.py'),
    ('rollup_20260331', '{"main": "other.py"}', 'rollup')
) AS cases (name, properties, expected);

SELECT isnt((named(name, properties::jsonb)).job, (named(name, properties::jsonb)).job,
            format('two runs named "%s" are two jobs', name))
FROM (VALUES
    ('Databricks Shell', '{"main": "com.databricks.backend.daemon.driver.DriverDaemon"}'),
    ('Spark shell', '{"main": "org.apache.spark.repl.Main"}'),
    ('main.py', '{"main": "main.py"}'), ('PySparkShell', '{}'), ('livy-session-12', '{}'),
    ('SparkSQL::10.0.0.1', '{}'), ('9bb436c8-a342-401c-8cb3-e95fdd883b28', '{}'), (NULL, '{}')
) AS cases (name, properties);

SELECT is(count(DISTINCT (named('x', '{}', jsonb_build_object('given_job', long || ending))).job), 2::bigint,
          'names too long for an index are stored, and stay apart')
FROM (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 500) AS n) AS made (long),
     unnest('{a, b}'::text[]) AS ending;

SELECT is(
    (named('x', '{"spark.yarn.queue": "etl", "spark.kubernetes.namespace": "ads", "tag.Project": "p",
                  "tag.ClusterId": "0114", "spark.kubernetes.driver.label.team": "a",
                  "spark.sparkimpact.team": "b", "spark.driver.host": "h"}',
           '{"spark_user": "ann", "given_labels": {"queue": "mine"}}')).labels,
    '{"user": "ann", "queue": "mine", "namespace": "ads", "Project": "p", "team": "b"}',
    'labels come from the platform, and the caller''s win');

SELECT make_run('acme-eu-x1', 0), make_run('acme-eu-y2', 1), make_run('acme-us-z3', 2),
       make_run('acme-us-given', 3, '{"given_job": "acme given"}');
INSERT INTO job_rules (pattern, job) VALUES ('^acme-(eu|us)-', 'acme \1'), ('^acme', 'shorter pattern');
INSERT INTO job_rules (pattern, labels) VALUES ('-eu-', '{"owner": "europe"}');

SET ROLE sparkimpact_admin;
CALL apply_job_rules() \gset
RESET ROLE;
SELECT is(:changed_runs, 3, 'only the runs that a rule changes are written');
SELECT results_eq($$SELECT job, runs::int FROM job_stats() WHERE job LIKE 'acme%' ORDER BY job$$,
                  $$VALUES ('acme eu', 2), ('acme given', 1), ('acme us', 1)$$,
                  'rules regroup stored runs, but for those that the caller named');
SELECT is((SELECT core_hours FROM owner_costs() WHERE owner = 'europe'), 20::float8,
          'a label from a rule names the owner');

INSERT INTO job_rules (property, pattern, job, priority) VALUES ('queue', '^adhoc$', 'ad hoc', 1);
SELECT is((named('acme-eu-q', '{"spark.yarn.queue": "adhoc", "tag.JobId": "5"}')).job, 'ad hoc',
          'a rule on a label applies to new runs, by priority and before the platform');

DELETE FROM job_rules;
CALL apply_job_rules() \gset
SELECT is((SELECT count(*) FROM jobs WHERE job LIKE 'acme-%'), 3::bigint, 'rules can be taken back');

SELECT throws_ok($$INSERT INTO job_rules (pattern, job) VALUES ('(', 'x')$$, '2201B');

SELECT * FROM finish();
