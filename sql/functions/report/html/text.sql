-- requires: functions/report/wording/one_line
CREATE FUNCTION sparkimpact.report_html_text(words text)
RETURNS text
LANGUAGE sql STABLE
RETURN replace(replace(replace(replace(sparkimpact.report_one_line(words),
    '&', '&amp;'), '<', '&lt;'), '>', '&gt;'), '"', '&quot;');

REVOKE ALL ON FUNCTION sparkimpact.report_html_text(text) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_html_text(text) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_html_text(text) IS
    'Part of report(): any text as one line of HTML, for an element or a quoted attribute.';
