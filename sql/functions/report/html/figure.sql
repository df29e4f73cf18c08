-- requires: functions/report/html/text
CREATE FUNCTION sparkimpact.report_html_figure(value text, estimated boolean)
RETURNS text
LANGUAGE sql STABLE
RETURN CASE WHEN value IS NULL THEN '<span class="unknown">unknown</span>'
            WHEN estimated THEN '<span class="estimate" title="Estimate">&asymp;&nbsp;'
                                || sparkimpact.report_html_text(value) || '</span>'
            ELSE sparkimpact.report_html_text(value) END;

REVOKE ALL ON FUNCTION sparkimpact.report_html_figure(text, boolean) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_html_figure(text, boolean) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_html_figure(text, boolean) IS
    'Part of report(): a figure in HTML, marked if it is an estimate or unknown.';
