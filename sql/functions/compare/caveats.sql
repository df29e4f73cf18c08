-- requires: functions/compare/log_defect functions/compare/run_failed functions/compare/movement
-- requires: functions/compare/pretty_change
CREATE FUNCTION sparkimpact.caveats(b sparkimpact.runs, c sparkimpact.runs,
                                    changed_keys text[], paired_pct double precision)
RETURNS TABLE (subject text, detail text)
LANGUAGE sql STABLE ROWS 2
SET search_path = pg_catalog, pg_temp
AS $$
SELECT v.subject, v.detail
FROM (VALUES
    ('job', b.job <> c.job, format('These are runs of different jobs, "%s" and "%s".', b.job, c.job)),
    ('log', sparkimpact.log_defect(b) IS NOT NULL,
     format('The log of the baseline %s, so its figures are lower bounds.', sparkimpact.log_defect(b))),
    ('log', sparkimpact.log_defect(c) IS NOT NULL,
     format('The log of the candidate %s, so its figures are lower bounds.', sparkimpact.log_defect(c))),
    ('failures', sparkimpact.run_failed(b) AND sparkimpact.run_failed(c),
     'Both runs had failures, and may have stopped at different points.'),
    ('stages', paired_pct IS NULL, 'A run has no stored stages, so none were compared.'),
    ('stages', paired_pct < 90,
     format('Only %s%% of the run time is in stages that both runs have.', floor(paired_pct))),
    ('input', abs(sparkimpact.change_pct(b.input_bytes, c.input_bytes)) > 10,
     format('The input went from %s.', sparkimpact.pretty_change(b.input_bytes, c.input_bytes, 'bytes'))),
    ('output', abs(sparkimpact.change_pct(b.output_rows, c.output_rows)) > 10,
     format('The rows written went from %s to %s.', b.output_rows, c.output_rows)),
    ('executors',
     greatest(b.mean_executors, c.mean_executors) > 1.5 * least(b.mean_executors, c.mean_executors),
     format('The mean number of executors went from %s.',
            sparkimpact.pretty_change(b.mean_executors, c.mean_executors, 'count'))),
    ('cores', b.executor_cores <> c.executor_cores,
     format('The cores of an executor went from %s to %s.', b.executor_cores, c.executor_cores)),
    ('task_count', abs(sparkimpact.change_pct(b.task_count, c.task_count)) > 25,
     format('The number of tasks went from %s to %s.', b.task_count, c.task_count)),
    ('spark_version', b.spark_version <> c.spark_version,
     format('Spark went from %s to %s.', b.spark_version, c.spark_version)),
    ('queue', 'spark.yarn.queue' = ANY (changed_keys), 'They ran in different queues.'),
    ('code_files',
     EXISTS (SELECT FROM unnest(changed_keys) AS k
             WHERE k IN ('spark.jars', 'spark.submit.pyFiles') OR k LIKE 'spark.yarn.dist.%'),
     'They were submitted with different code files.'),
    ('settings', b.conf_id IS NULL OR c.conf_id IS NULL,
     'A log has no Spark properties, so settings were not compared.'),
    ('overlap', b.run_id <> c.run_id AND (b.start_time, b.close_time) OVERLAPS (c.start_time, c.close_time),
     'They ran at the same time, and may have competed for the cluster.'),
    ('analysis', (b.thresholds, b.analysis_version) <> (c.thresholds, c.analysis_version),
     'They were analysed with different thresholds or versions, so findings may differ for that alone.')
) AS v (subject, applies, detail)
WHERE v.applies
$$;

REVOKE ALL ON FUNCTION sparkimpact.caveats FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.caveats TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.caveats IS
    'What makes two runs unlike, so that a difference between them may not be down to a fix.';
