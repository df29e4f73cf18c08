-- requires: types/finding
CREATE TABLE sparkimpact.findings (
    run_id uuid NOT NULL,
    rank integer NOT NULL,
    LIKE sparkimpact.finding INCLUDING COMMENTS,
    actionable boolean,
    PRIMARY KEY (run_id, rank)
);

SELECT pg_catalog.pg_extension_config_dump('sparkimpact.findings', '');
GRANT SELECT ON sparkimpact.findings TO sparkimpact_reader;

COMMENT ON TABLE sparkimpact.findings IS 'One row per finding of each run.';
COMMENT ON COLUMN sparkimpact.findings.run_id IS 'The run; see the table runs.';
COMMENT ON COLUMN sparkimpact.findings.rank IS
    'Its place among the findings of the run, from 1 for the best fix.';
COMMENT ON COLUMN sparkimpact.findings.actionable IS
    'False if it only reports that the log is unfinished or lacks what a check needs.';
