CREATE FUNCTION sparkimpact.report_metric_unit(metric text)
RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE
    WHEN metric ~ 'Bytes' THEN 'bytes'
    WHEN metric ~ 'Ms$|^taskDuration' THEN 'ms'
    WHEN metric ~ '(Pct|Rate|Utilization|stragglerShare)$|^(cached|disk|heapUsed|nonLocal)Ratio$'
        THEN 'pct'
    ELSE ''
END;

REVOKE ALL ON FUNCTION sparkimpact.report_metric_unit(text) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_metric_unit(text) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_metric_unit(text) IS
    'Part of report(): the unit that the name of a finding''s metric implies, for report_amount().';
