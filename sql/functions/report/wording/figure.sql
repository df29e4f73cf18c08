-- requires: functions/report/wording/amount
CREATE FUNCTION sparkimpact.report_figure(figure jsonb, unit text)
RETURNS text
LANGUAGE sql IMMUTABLE
RETURN sparkimpact.report_amount((figure #>> '{}')::double precision, unit);

REVOKE ALL ON FUNCTION sparkimpact.report_figure(jsonb, text) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_figure(jsonb, text) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_figure(jsonb, text) IS
    'Part of report(): a figure of the document for people; NULL if it is unknown.';
