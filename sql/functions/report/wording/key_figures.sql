-- requires: functions/report/wording/figure
CREATE FUNCTION sparkimpact.report_key_figures(document jsonb)
RETURNS TABLE (label text, value text, estimated boolean)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT f.label, sparkimpact.report_figure(document #> f.path, f.unit), f.estimated
    FROM (VALUES
        (CASE WHEN document #>> '{run,wall_clock_ms}' IS NULL THEN 'Length of the log'
              ELSE 'Run length' END, '{run,run_ms}'::text[], 'ms', false),
        ('Time saved by all fixes', '{run,expected_saving_ms}', 'ms', true),
        ('Core-hours', '{run,core_hours}', '', false),
        ('Cores idle', '{run,wastage_pct}', 'pct', false),
        ('Cost', '{cost,cost}', '', false),
        ('Cost saved by fixes', '{cost,saving_cost}', '', true)
    ) AS f(label, path, unit, estimated)
    -- A site that has set no prices has no costs to miss.
    WHERE f.path[1] = 'run' OR document #>> '{cost,cost}' IS NOT NULL;
END;

REVOKE ALL ON FUNCTION sparkimpact.report_key_figures(jsonb) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_key_figures(jsonb) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_key_figures(jsonb) IS
    'Part of report(): the figures that open it. A value is NULL if it is unknown.';
