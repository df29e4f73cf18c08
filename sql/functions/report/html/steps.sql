-- requires: functions/report/html/prose functions/report/wording/steps
CREATE FUNCTION sparkimpact.report_html_steps(fix jsonb)
RETURNS text
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT concat('<pre>' || string_agg(sparkimpact.report_html_text(s.option), E'\n') || '</pre>',
                  '<ul class="steps">'
                  || string_agg('<li>' || sparkimpact.report_html_prose(s.words) || '</li>', '') || '</ul>')
    FROM sparkimpact.report_steps(fix) AS s;
END;

REVOKE ALL ON FUNCTION sparkimpact.report_html_steps(jsonb) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_html_steps(jsonb) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_html_steps(jsonb) IS
    'Part of report(): the remediation of a finding in HTML.';
