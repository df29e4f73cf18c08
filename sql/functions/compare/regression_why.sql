-- requires: functions/compare/shift_settings functions/compare/shift_stages
-- requires: functions/compare/shift_findings functions/compare/movement
-- requires: functions/compare/pretty_change
CREATE FUNCTION sparkimpact.regression_why(shift sparkimpact.shift, b sparkimpact.runs, a sparkimpact.runs)
RETURNS text
LANGUAGE plpgsql STABLE COST 20000
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    growth CONSTANT text := format('The input grew from %s.', sparkimpact.pretty_change(
                                       shift.before_input_bytes, shift.after_input_bytes, 'bytes'));
    onset CONSTANT text := CASE WHEN shift.is_gradual
        THEN format('It rose gradually, over about %s runs.',
                    shift.runs_since - shift.runs_after + 1) END;
BEGIN
    IF shift.is_growth THEN
        RETURN concat_ws(' ', onset, growth);
    END IF;
    RETURN coalesce(nullif(concat_ws(' ',
        onset,
        'Settings changed: ' || sparkimpact.shift_settings(shift) || '.',
        CASE WHEN shift.after_input_bytes > 1.1 * shift.before_input_bytes THEN growth END,
        CASE WHEN abs(sparkimpact.change_pct(b.peak_executors, a.peak_executors)) >= 10
             THEN format('Executors went from %s to %s.', b.peak_executors, a.peak_executors)
             WHEN abs(sparkimpact.change_pct(b.mean_executors, a.mean_executors)) >= 20
             THEN format('Executors went from %s on average.',
                         sparkimpact.pretty_change(b.mean_executors, a.mean_executors, 'count')) END,
        CASE WHEN b.spark_version <> a.spark_version
             THEN format('Spark went from %s to %s.', b.spark_version, a.spark_version) END,
        'Slower stages: ' || sparkimpact.shift_stages(shift) || '.',
        CASE WHEN (a.run_ms - a.stages_active_ms) - (b.run_ms - b.stages_active_ms) > b.run_ms / 20
             THEN format('Time with no stage running went from %s.', sparkimpact.pretty_change(
                             b.run_ms - b.stages_active_ms, a.run_ms - a.stages_active_ms, 'ms')) END,
        'New findings: ' || sparkimpact.shift_findings(shift) || '.'), ''),
        'Nothing that is stored explains it.');
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.regression_why FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.regression_why TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.regression_why IS 'What changed at a regression, in sentences.';
