-- requires: functions/report/wording/one_line
CREATE FUNCTION sparkimpact.report_markdown_code(words text)
RETURNS text
LANGUAGE sql STABLE STRICT
BEGIN ATOMIC
    SELECT CASE WHEN line = '' THEN ''
                WHEN ticks IS NULL THEN '`' || line || '`'
                ELSE format('`%1$s %2$s %1$s`', ticks, line) END
    FROM sparkimpact.report_one_line(words) AS line,
         LATERAL (SELECT max(m[1] COLLATE "C") FROM regexp_matches(line, '`+', 'g') AS m) AS longest(ticks);
END;

REVOKE ALL ON FUNCTION sparkimpact.report_markdown_code(text) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_markdown_code(text) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_markdown_code(text) IS
    'Part of report(): any text as a Markdown code span, in which nothing is markup or a link.';
