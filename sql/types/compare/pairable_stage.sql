CREATE TYPE sparkimpact.pairable_stage AS (
    is_candidate boolean,
    stage_id integer,
    execution_id bigint,
    keys text[],
    query_key text
);

COMMENT ON TYPE sparkimpact.pairable_stage IS
    'A stage, with the digests by which to find it in another run.';
COMMENT ON COLUMN sparkimpact.pairable_stage.is_candidate IS 'Which of the two runs it belongs to.';
COMMENT ON COLUMN sparkimpact.pairable_stage.stage_id IS 'The stage id.';
COMMENT ON COLUMN sparkimpact.pairable_stage.execution_id IS 'Its SQL execution.';
COMMENT ON COLUMN sparkimpact.pairable_stage.keys IS
    'Its identities, strictest first; NULL for those that it lacks.';
COMMENT ON COLUMN sparkimpact.pairable_stage.query_key IS
    'The identity of its query, whichever way Spark planned that.';
