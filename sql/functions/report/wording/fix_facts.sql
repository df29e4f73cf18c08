-- requires: functions/report/wording/figure functions/report/document/title
-- requires: functions/report/wording/metric_unit
CREATE FUNCTION sparkimpact.report_fix_facts(fix jsonb)
RETURNS TABLE (label text, value text, estimated boolean)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT f.*
    FROM sparkimpact.report_figure(fix -> 'wall_clock_low_ms', 'ms') AS low,
         sparkimpact.report_figure(fix -> 'wall_clock_high_ms', 'ms') AS high,
         coalesce(fix ->> 'estimate_method' = 'modeled', false) AS modeled,
         LATERAL (VALUES
            ('Stage time at stake', coalesce(nullif(low, high) || ' to ', '') || high, true),
            ('Busy core time', sparkimpact.report_figure(fix -> 'core_time_ms', 'ms'), false),
            (CASE WHEN fix -> 'raw_waste_idle' = 'true' THEN 'Idle capacity' ELSE 'Waste' END,
             sparkimpact.report_figure(fix -> 'raw_waste_value', fix ->> 'raw_waste_unit'), modeled),
            (sparkimpact.report_title(regexp_replace(fix ->> 'metric', '(Ms|Pct)$', ''), NULL),
             sparkimpact.report_figure(fix -> 'value', sparkimpact.report_metric_unit(fix ->> 'metric')),
             false),
            ('Confidence', fix ->> 'confidence', false)
         ) AS f(label, value, estimated)
    WHERE f.value IS NOT NULL;
END;

REVOKE ALL ON FUNCTION sparkimpact.report_fix_facts(jsonb) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_fix_facts(jsonb) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_fix_facts(jsonb) IS
    'Part of report(): the figures of a finding beside its expected saving, where it has them.';
