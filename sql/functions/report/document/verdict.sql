CREATE FUNCTION sparkimpact.report_verdict(run sparkimpact.runs, findings jsonb)
RETURNS jsonb
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    fixes jsonb := jsonb_path_query_array(findings, '$[*] ? (@.actionable == true)');
    first_fix jsonb := fixes -> 0;
    gain text;
    status text;
    headline text;
BEGIN
    IF run.expected_saving_ms >= 0.01 * run.run_ms AND run.run_ms > 0 THEN
        gain := format('could end about %s (%s) sooner.',
                       sparkimpact.report_amount(run.expected_saving_ms, 'ms'),
                       sparkimpact.report_amount(100 * run.expected_saving_ms / run.run_ms, 'pct'));
    END IF;

    IF run.failed_jobs > 0 OR run.exit_code <> 0 THEN
        status := 'failed';
        headline := CASE WHEN run.failed_jobs > 0
            THEN format('%s of %s failed.', run.failed_jobs,
                        sparkimpact.report_count(run.total_jobs, 'Spark job'))
            ELSE format('The application failed with exit code %s.', run.exit_code) END;
        first_fix := coalesce(jsonb_path_query_first(fixes, '$[*] ? (@.rule == "stageFailure")'),
                              first_fix);
    ELSIF gain IS NOT NULL THEN
        status := 'improvable';
        headline := 'This run ' || gain;
    ELSIF run.idle_flag IS NOT NULL AND first_fix -> 'raw_waste_idle' = 'true' THEN
        status := 'improvable';
        headline := format('This run left %s of its core time idle.',
                           sparkimpact.report_amount(run.wastage_pct, 'pct'));
    ELSIF first_fix IS NOT NULL THEN
        status := 'improvable';
        headline := sparkimpact.report_count(jsonb_array_length(fixes), 'finding')
                    || ' to look at.';
    ELSIF run.clean THEN
        status := 'clean';
        headline := 'Nothing to fix.';
    ELSE
        status := 'inconclusive';
        headline := 'Nothing found, but not everything could be checked.';
    END IF;

    RETURN jsonb_build_object('status', status, 'headline', headline, 'detail', concat_ws(' ',
        'Start with fix ' || array_position(ARRAY(SELECT jsonb_array_elements(fixes)), first_fix)
            || ': ' || (first_fix ->> 'title')
            || coalesce(', in stage ' || (first_fix ->> 'stage_id'), '') || '.',
        CASE WHEN status = 'failed' THEN 'Apart from that, the run ' || gain
             WHEN status = 'clean' THEN 'Every check ran, and none found a problem.'
             WHEN first_fix IS NOT NULL AND gain IS NULL AND run.expected_saving_ms IS NOT NULL
                 THEN 'No fix is predicted to make the run noticeably shorter.' END,
        CASE WHEN run.wall_clock_ms IS NULL THEN 'The log covers only a part of the run.' END));
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.report_verdict(sparkimpact.runs, jsonb) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_verdict(sparkimpact.runs, jsonb) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_verdict(sparkimpact.runs, jsonb) IS
    'Part of report(): the state of a run, as a word and two sentences.';
