-- requires: types/run_summary
CREATE TABLE sparkimpact.runs (
    run_id uuid PRIMARY KEY,
    LIKE sparkimpact.run_summary INCLUDING COMMENTS,
    job text,
    labels jsonb NOT NULL DEFAULT '{}',
    given_job text,
    given_labels jsonb NOT NULL DEFAULT '{}',
    job_properties jsonb NOT NULL DEFAULT '{}',
    conf_id uuid,
    what_if_slots integer[],
    what_if_predicted_ms double precision[],
    what_if_core_hours double precision[],
    finding_count integer,
    thresholds jsonb NOT NULL DEFAULT '{}',
    analysis_version integer,
    source text,
    stages_pruned boolean,
    ingested_at timestamptz NOT NULL DEFAULT pg_catalog.now()
);

SELECT pg_catalog.pg_extension_config_dump('sparkimpact.runs', '');
GRANT SELECT ON sparkimpact.runs TO sparkimpact_reader;

COMMENT ON TABLE sparkimpact.runs IS 'One row per attempt of a Spark application.';
COMMENT ON COLUMN sparkimpact.runs.run_id IS
    'Derived from the application id, attempt and start time, so the same on every server.';
COMMENT ON COLUMN sparkimpact.runs.job IS 'The recurring job that this is a run of.';
COMMENT ON COLUMN sparkimpact.runs.labels IS 'An object of labels to group and price runs by.';
COMMENT ON COLUMN sparkimpact.runs.given_job IS
    'The job that the caller of ingest() named, if any.';
COMMENT ON COLUMN sparkimpact.runs.given_labels IS 'The labels that the caller of ingest() gave.';
COMMENT ON COLUMN sparkimpact.runs.job_properties IS
    'The logged properties that tell which job this is and whose, free of secrets.';
COMMENT ON COLUMN sparkimpact.runs.conf_id IS
    'Its Spark properties in the view configurations; NULL if none were logged.';
COMMENT ON COLUMN sparkimpact.runs.what_if_slots IS
    'Numbers of task slots that the run was replayed on, ascending.';
COMMENT ON COLUMN sparkimpact.runs.what_if_predicted_ms IS
    'The predicted length of the run on each, in ms.';
COMMENT ON COLUMN sparkimpact.runs.what_if_core_hours IS
    'What the run would allocate on each, in core-hours.';
COMMENT ON COLUMN sparkimpact.runs.finding_count IS 'Number of its rows in the table findings.';
COMMENT ON COLUMN sparkimpact.runs.thresholds IS 'The overrides that it was analysed with.';
COMMENT ON COLUMN sparkimpact.runs.analysis_version IS
    'The version of the analysis that made its rows.';
COMMENT ON COLUMN sparkimpact.runs.source IS 'Where its log was read from.';
COMMENT ON COLUMN sparkimpact.runs.stages_pruned IS
    'True if prune() has deleted its rows in stages and queries.';
COMMENT ON COLUMN sparkimpact.runs.ingested_at IS 'When its rows were stored.';
