-- requires: types/compare/shift functions/compare/run_findings functions/compare/fix_mark
-- requires: functions/compare/finding_label tables/run_facts tables/runs
CREATE FUNCTION sparkimpact.fix_prediction(shift sparkimpact.shift,
                                           before sparkimpact.runs, after sparkimpact.runs)
RETURNS TABLE (type text, location text, finding_key text, findings text,
               saving_ms double precision, saving_core_hours double precision)
LANGUAGE plpgsql STABLE ROWS 1
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    gone sparkimpact.findings[];
    gone_keys text[];
    run_ids uuid[];
BEGIN
    -- An edit to the code can give a finding a new key, so its kind must have become rarer.
    WITH old AS MATERIALIZED (SELECT * FROM sparkimpact.run_findings(shift.last_run_before)),
         new AS MATERIALIZED (SELECT * FROM sparkimpact.run_findings(shift.first_run_after))
    SELECT array_agg(o::sparkimpact.findings ORDER BY o.rank), array_agg(o.finding_key)
    INTO gone, gone_keys
    FROM old AS o
    WHERE sparkimpact.fix_mark(o.finding_key) = ANY (shift.gone_marks)
      AND o.finding_key NOT IN (SELECT n.finding_key FROM new AS n)
      AND (SELECT count(*) FROM new AS n WHERE (n.type, n.rule) IS NOT DISTINCT FROM (o.type, o.rule))
        < (SELECT count(*) FROM old AS n WHERE (n.type, n.rule) IS NOT DISTINCT FROM (o.type, o.rule))
      AND (after.checks_not_run ? o.type) IS NOT TRUE
      AND before.thresholds -> o.type IS NOT DISTINCT FROM after.thresholds -> o.type;
    IF gone IS NULL THEN
        RETURN;
    END IF;

    type := gone[1].type;
    location := gone[1].location;
    finding_key := gone[1].finding_key;
    findings := (SELECT string_agg(sparkimpact.finding_label(g), '; ') FROM unnest(gone[:5]) AS g);
    run_ids := ARRAY(SELECT f.run_id FROM sparkimpact.run_facts AS f
                     WHERE f.job = before.job AND f.succeeded
                       AND f.start_time >= shift.before_since AND f.start_time < shift.since);

    -- Findings overlap. Together they save their shares of the run's total, and no less than any
    -- one of them would alone.
    SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY greatest(r.shared_ms, r.alone_ms)),
           percentile_cont(0.5) WITHIN GROUP (
               ORDER BY r.shared_core_hours * greatest(1, r.alone_ms / nullif(r.shared_ms, 0)))
    INTO saving_ms, saving_core_hours
    FROM (SELECT max(g.expected_saving_ms) AS alone_ms,
                 sum(nullif(f.fix_figures[g.rank][3], 'NaN')) AS shared_ms,
                 sum(nullif(f.fix_figures[g.rank][1], 'NaN')) AS shared_core_hours
          FROM sparkimpact.run_facts AS f
          JOIN sparkimpact.findings AS g USING (run_id)
          WHERE f.run_id = ANY (run_ids) AND g.finding_key = ANY (gone_keys)
          GROUP BY f.run_id) AS r;
    RETURN NEXT;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.fix_prediction FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.fix_prediction TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.fix_prediction IS
    'The findings that went at a shift, and what they had been predicted to save per run. No row if they only moved, or could no longer be checked.';
