-- requires: tables/runs
CREATE VIEW sparkimpact.checks_not_run AS
SELECT r.run_id, c.type, c.reason,
       CASE c.reason
           WHEN 'dataUnavailable' THEN 'Spark did not log what this check needs.'
           WHEN 'incompleteRun' THEN 'This check needs the whole run, and the log stops early.'
           WHEN 'lostEvents' THEN 'This check needs the whole run, and the log lacks events.'
           WHEN 'noFinishedStage' THEN 'No stage finished.'
           WHEN 'noFinishedJob' THEN 'No Spark job finished.'
           WHEN 'noExecutors' THEN 'The log shows no executor.'
           WHEN 'noExecutorCores' THEN 'The log does not show how many cores the executors had.'
           WHEN 'noProperties' THEN 'The log lacks the Spark properties that this check needs.'
           WHEN 'noSqlPlan' THEN 'The log has no SQL plan.'
           WHEN 'replayError' THEN 'The replay does not reproduce the run closely enough.'
           ELSE c.reason
       END AS explanation
FROM sparkimpact.runs AS r, pg_catalog.jsonb_each_text(r.checks_not_run) AS c (type, reason);

GRANT SELECT ON sparkimpact.checks_not_run TO sparkimpact_reader;

COMMENT ON VIEW sparkimpact.checks_not_run IS
    'One row for each detector that could not judge a run. Filter by run_id.';
COMMENT ON COLUMN sparkimpact.checks_not_run.run_id IS 'The run.';
COMMENT ON COLUMN sparkimpact.checks_not_run.type IS 'The detector; see the view detectors.';
COMMENT ON COLUMN sparkimpact.checks_not_run.reason IS 'Why it could not, as in runs.checks_not_run.';
COMMENT ON COLUMN sparkimpact.checks_not_run.explanation IS 'The same in a sentence.';
