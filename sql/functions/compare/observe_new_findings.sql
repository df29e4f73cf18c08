-- requires: functions/compare/finding_changes functions/compare/finding_label
-- requires: functions/compare/severity_level
CREATE FUNCTION sparkimpact.observe_new_findings(
    baselines sparkimpact.runs[], run sparkimpact.runs, severity text,
    OUT observed double precision, OUT detail text)
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    unchecked CONSTANT text := (
        SELECT string_agg(k, ', ' ORDER BY k) FROM jsonb_object_keys(run.checks_not_run) AS k
        WHERE NOT EXISTS (SELECT FROM unnest(baselines) AS b WHERE b.checks_not_run ? k));
BEGIN
    SELECT count(*), coalesce('New: '
        || array_to_string((array_agg(n.label ORDER BY n.rank))[:5], '; ') || '.',
                              'No finding is new.')
    INTO observed, detail
    FROM (SELECT (c.after).rank, min((c.after).severity || ' ' || sparkimpact.finding_label(c.after))
          FROM unnest(baselines) AS b, sparkimpact.finding_changes(b.run_id, run.run_id) AS c
          WHERE c.change IN ('introduced', 'escalated')
            AND sparkimpact.severity_level((c.after).severity)
                >= coalesce(sparkimpact.severity_level(observe_new_findings.severity), 1)
          GROUP BY 1
          HAVING count(*) = cardinality(baselines)) AS n (rank, label);

    IF observed = 0 AND unchecked IS NOT NULL THEN
        observed := NULL;
        detail := format('These checks could no longer run: %s.', unchecked);
    END IF;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.observe_new_findings FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.observe_new_findings TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.observe_new_findings IS
    'The number of findings of a severity or above that are new against every baseline; NULL if there are none but a check could not run.';
