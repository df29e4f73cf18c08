-- Text from a log never goes into a table, where renderers disagree on how to escape a bar.
CREATE FUNCTION sparkimpact.report_markdown(document jsonb)
RETURNS text
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN concat_ws(E'\n\n',
        '# Spark run report: ' || sparkimpact.report_markdown_code(sparkimpact.report_name(document)),
        rtrim(format('**%s** %s', document #>> '{verdict,headline}', document #>> '{verdict,detail}')),
        (SELECT format(E'| %s |\n|%s\n| %s |', string_agg(k.label, ' | '), string_agg('--:|', ''),
                       string_agg(sparkimpact.report_markdown_figure(k.value, k.estimated), ' | '))
         FROM sparkimpact.report_key_figures(document) AS k),
        sparkimpact.report_markdown_fixes(document),
        (SELECT string_agg(format(E'## %s\n\n%s', g.heading, g.items), E'\n\n' ORDER BY g.heading DESC)
         FROM (SELECT l.heading,
                      string_agg(concat_ws(E'\n', '- ' || sparkimpact.report_markdown_prose(l.words),
                                           sparkimpact.report_markdown_steps(l.finding, '  ')),
                                 E'\n') AS items
               FROM sparkimpact.report_limits(document) AS l
               GROUP BY l.heading) AS g),
        '## The run',
        (SELECT string_agg(format('- %s: %s', f.label,
                                  coalesce(sparkimpact.report_markdown_code(f.value), 'unknown')), E'\n')
         FROM sparkimpact.report_run_facts(document) AS f)) || E'\n';
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.report_markdown(jsonb) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_markdown(jsonb) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_markdown(jsonb) IS
    'Part of report(): the document as Markdown.';
