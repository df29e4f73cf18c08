CREATE FUNCTION sparkimpact.report_document(wanted uuid)
RETURNS jsonb
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    run sparkimpact.runs := sparkimpact.stored_run(wanted);
    summary_columns jsonb := to_jsonb(jsonb_populate_record(NULL::sparkimpact.run_summary, '{}'));
    findings jsonb;
    cost jsonb;
BEGIN
    SELECT coalesce(jsonb_agg((to_jsonb(f) - 'run_id')
                              || jsonb_build_object('title', sparkimpact.report_title(f.type, f.rule))
                              ORDER BY f.rank), '[]')
    INTO findings
    FROM sparkimpact.findings AS f
    WHERE f.run_id = wanted;

    SELECT jsonb_build_object('cost', c.cost, 'idle_cost', c.idle_cost, 'saving_cost', c.saving_cost,
                              'saving_core_hours', c.saving_core_hours)
    INTO cost
    FROM sparkimpact.run_costs AS c
    WHERE c.run_id = wanted;

    RETURN jsonb_build_object(
        'report_version', 1,
        'redacted', false,
        'verdict', sparkimpact.report_verdict(run, findings),
        'run', (SELECT jsonb_object_agg(c.key, c.value)
                FROM jsonb_each(to_jsonb(run)) AS c
                WHERE c.key IN ('run_id', 'job', 'labels', 'source')
                   OR summary_columns ? c.key),
        'cost', cost,
        'findings', findings,
        'checks_not_run', sparkimpact.report_checks_not_run(run.checks_not_run),
        'caveats', sparkimpact.report_caveats(run, findings),
        'time_split', sparkimpact.report_time_split(run),
        'timeline', sparkimpact.report_timeline(wanted, run.start_time, run.run_ms),
        'what_if', (SELECT coalesce(jsonb_agg(w ORDER BY w.slots), '[]')
                    FROM unnest(run.what_if_slots, run.what_if_predicted_ms, run.what_if_core_hours)
                        AS w(slots, predicted_ms, core_hours)
                    WHERE w.predicted_ms IS NOT NULL));
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.report_document(uuid) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_document(uuid) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_document(uuid) IS
    'Part of report(): all that it says about a run. Every format is drawn from this alone.';
