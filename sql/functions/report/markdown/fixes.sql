CREATE FUNCTION sparkimpact.report_markdown_fixes(document jsonb)
RETURNS text
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN (
        SELECT E'## Fixes\n\n' || sparkimpact.report_fixes_note(document)
            || E'\n\n| | Fix | Where | Severity | Saving |\n|--:|---|---|---|--:|\n'
            || string_agg(format('| %s | %s | %s | %s | %s |', f.place, f.fix ->> 'title', f.scope,
                                 f.fix ->> 'severity',
                                 sparkimpact.report_markdown_figure(f.saving, true)),
                          E'\n' ORDER BY f.place)
            || E'\n\n'
            || string_agg(concat_ws(E'\n\n',
                format('### %s. %s', f.place, f.fix ->> 'title'),
                concat(f.scope, ': ' || sparkimpact.report_markdown_code(f.fix ->> 'location')),
                sparkimpact.report_markdown_prose(f.fix ->> 'advice'),
                'Logged: ' || sparkimpact.report_markdown_code(f.logged),
                sparkimpact.report_markdown_steps(f.fix, ''),
                'Keep in mind: ' || sparkimpact.report_markdown_prose(f.fix ->> 'validation_required'),
                (SELECT string_agg(x.label || ': '
                                   || sparkimpact.report_markdown_figure(x.value, x.estimated), '; ')
                 FROM sparkimpact.report_fix_facts(f.fix) AS x) || '.'),
                E'\n\n' ORDER BY f.place)
        FROM sparkimpact.report_fixes(document) AS f);
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.report_markdown_fixes(jsonb) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_markdown_fixes(jsonb) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_markdown_fixes(jsonb) IS
    'Part of report(): the ranked fixes in Markdown; NULL if there are none.';
