-- requires: tables/runs
CREATE FUNCTION sparkimpact.log_defect(run sparkimpact.runs)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN run.wall_clock_ms IS NULL THEN 'stops before the end of the run'
            WHEN run.compacted THEN 'was compacted'
            WHEN run.lost_events > 0 THEN 'has lost events'
            WHEN run.skipped_lines > 0 THEN 'has lines that could not be read' END;

REVOKE ALL ON FUNCTION sparkimpact.log_defect FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.log_defect TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.log_defect IS
    'What is missing from the log of a run, as the end of a sentence about it; NULL if nothing.';
