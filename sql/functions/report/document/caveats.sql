CREATE FUNCTION sparkimpact.report_caveats(run sparkimpact.runs, findings jsonb)
RETURNS jsonb
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN to_jsonb(array_remove(ARRAY[
        CASE WHEN NOT run.complete AND run.is_databricks
                 THEN 'Databricks logs no end of the application, so the run ends at its last event.'
             WHEN NOT run.complete AND NOT findings @> '[{"type": "incompleteRun"}]'
                 THEN 'The end of the application is not in the log.' END,
        CASE WHEN run.truncated THEN 'The log is cut off inside an event.' END,
        CASE WHEN run.compacted
            THEN 'The History Server has compacted the log, so totals are too low.' END,
        CASE WHEN run.lost_events > 0 THEN format('The log lacks at least %s, so totals may be too low.',
            sparkimpact.report_count(run.lost_events, 'event')) END,
        CASE WHEN run.skipped_lines > 0 THEN format('%s of the log could not be read.',
            sparkimpact.report_count(run.skipped_lines, 'line')) END,
        CASE WHEN abs(run.replay_error_pct) >= 5
            THEN format('Replayed unchanged, the run is %s off its real length. Estimates are no better.',
                        sparkimpact.report_amount(abs(run.replay_error_pct), 'pct')) END,
        CASE WHEN cardinality(run.tuned_detectors) > 0
            THEN format('Thresholds differ from the defaults for %s.',
                        array_to_string(run.tuned_detectors, ', ')) END,
        CASE WHEN run.stages_pruned THEN 'The stages of this run are no longer stored.' END
    ], NULL));
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.report_caveats(sparkimpact.runs, jsonb) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_caveats(sparkimpact.runs, jsonb) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_caveats(sparkimpact.runs, jsonb) IS
    'Part of report(): what limits the trust in the figures of a run, as a list of sentences.';
