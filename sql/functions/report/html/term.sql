-- requires: functions/report/html/figure
CREATE FUNCTION sparkimpact.report_html_term(label text, value text, estimated boolean)
RETURNS text
LANGUAGE sql STABLE
RETURN format('<div><dt>%s</dt><dd>%s</dd></div>', sparkimpact.report_html_text(label),
              sparkimpact.report_html_figure(value, estimated));

REVOKE ALL ON FUNCTION sparkimpact.report_html_term(text, text, boolean) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_html_term(text, text, boolean) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_html_term(text, text, boolean) IS
    'Part of report(): a label and its value, for a description list.';
