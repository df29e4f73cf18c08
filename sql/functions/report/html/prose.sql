-- requires: functions/report/html/text
CREATE FUNCTION sparkimpact.report_html_prose(words text)
RETURNS text
LANGUAGE sql STABLE
RETURN regexp_replace(sparkimpact.report_html_text(words),
                      '(?<![\w.])(spark|(com|java|org)\.\w+)(\.\w+)+(=\w+(\.\w+)*)?',
                      '<code>\&</code>', 'g');

REVOKE ALL ON FUNCTION sparkimpact.report_html_prose(text) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_html_prose(text) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_html_prose(text) IS
    'Part of report(): sentences in HTML, with the names of Spark properties and classes set as code.';
