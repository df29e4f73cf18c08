-- requires: functions/report/markdown/prose functions/report/wording/steps
CREATE FUNCTION sparkimpact.report_markdown_steps(fix jsonb, indent text)
RETURNS text
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT regexp_replace(nullif(concat_ws(E'\n\n',
        E'```\n' || string_agg(sparkimpact.report_one_line(s.option), E'\n') || E'\n```',
        string_agg('- [ ] ' || sparkimpact.report_markdown_prose(s.words), E'\n')), ''),
        '^(?=.)', indent, 'gn')
    FROM sparkimpact.report_steps(fix) AS s;
END;

REVOKE ALL ON FUNCTION sparkimpact.report_markdown_steps(jsonb, text) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_markdown_steps(jsonb, text) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_markdown_steps(jsonb, text) IS
    'Part of report(): the remediation of a finding in Markdown, indented; NULL if it has none.';
