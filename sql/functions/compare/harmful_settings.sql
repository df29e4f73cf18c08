-- requires: functions/compare/job_shifts functions/compare/shift_settings functions/compare/pretty
CREATE FUNCTION sparkimpact.harmful_settings(job text)
RETURNS TABLE (key text, good_value text, bad_value text, reason text, slow_runs integer)
LANGUAGE plpgsql STABLE ROWS 1
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    -- Only a lone change can be blamed, and only a tuning of queries is safe to take back.
    RETURN QUERY
    SELECT c.key, c.before, c.after,
           format('Runs went from %s to %s when only this setting changed.',
                  sparkimpact.pretty(s.before_ms, 'ms'), sparkimpact.pretty(s.after_ms, 'ms')),
           s.runs_since::integer
    FROM unnest(sparkimpact.job_shifts(job, of_fixes => false)) AS s,
         sparkimpact.setting_changes(s.example_before, s.example_after) AS c
    WHERE s.duration_rose AND NOT s.is_growth AND NOT s.is_gradual
      AND (c.key = 'spark.sql.shuffle.partitions' OR c.key LIKE 'spark.sql.adaptive.%')
      AND sparkimpact.shift_settings(s) = c.key || ': ' || c.before || ' -> ' || coalesce(c.after, 'unset');
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.harmful_settings FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.harmful_settings TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.harmful_settings IS
    'Part of suggested_conf(): the one setting whose change made the job slower, with its old value.';
