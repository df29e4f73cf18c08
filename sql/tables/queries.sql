-- requires: types/query_summary
CREATE TABLE sparkimpact.queries (
    run_id uuid NOT NULL,
    LIKE sparkimpact.query_summary INCLUDING COMMENTS,
    structural_key text,
    stack_id uuid,
    conf_id uuid,
    PRIMARY KEY (run_id, execution_id)
);

SELECT pg_catalog.pg_extension_config_dump('sparkimpact.queries', '');
GRANT SELECT ON sparkimpact.queries TO sparkimpact_reader;

COMMENT ON TABLE sparkimpact.queries IS 'One row per SQL execution of each run.';
COMMENT ON COLUMN sparkimpact.queries.run_id IS 'The run; see the table runs.';
COMMENT ON COLUMN sparkimpact.queries.structural_key IS
    'A digest of the shape of its plan, whatever its literals and paths.';
COMMENT ON COLUMN sparkimpact.queries.stack_id IS
    'Its call stack in the view call_stacks; NULL if that has no frame of the application.';
COMMENT ON COLUMN sparkimpact.queries.conf_id IS
    'The properties that its session had changed, in the view configurations; NULL if none.';
