-- requires: functions/compare/run_failed
CREATE FUNCTION sparkimpact.fell_short(run sparkimpact.runs, other sparkimpact.runs)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN run.wall_clock_ms IS NULL OR run.compacted IS TRUE
       OR sparkimpact.run_failed(run) AND NOT sparkimpact.run_failed(other);

REVOKE ALL ON FUNCTION sparkimpact.fell_short FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.fell_short TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.fell_short IS
    'Whether a run may show less than the other only because it failed, or its log is unfinished or compacted.';
