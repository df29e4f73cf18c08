CREATE FUNCTION sparkimpact.report_html(document jsonb)
RETURNS text
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    name text := sparkimpact.report_html_text(sparkimpact.report_name(document));
    style text := sparkimpact.report_html_style();
BEGIN
    RETURN concat_ws(E'\n',
        '<!DOCTYPE html>',
        '<html lang="en"><head><meta charset="utf-8">',
        format('<meta http-equiv="Content-Security-Policy" content="default-src ''none''; '
               'style-src ''sha256-%s''; base-uri ''none''; form-action ''none''">',
               encode(sha256(convert_to(style, 'UTF8')), 'base64')),
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        '<title>Spark run report: ' || name || '</title>',
        '<style>' || style || '</style></head><body><main>',
        (SELECT format('<header><p class="eyebrow">Spark run report</p><h1>%s</h1><p class="note">%s</p></header>',
                       name, string_agg(sparkimpact.report_html_text(f.value), ' &middot; ' ORDER BY f.label DESC))
         FROM sparkimpact.report_run_facts(document) AS f
         WHERE f.label IN ('Application id', 'Started')),
        format('<section class="card verdict %s"><h2>%s</h2><p>%s</p><dl>%s</dl></section>',
               document #>> '{verdict,status}',
               sparkimpact.report_html_text(document #>> '{verdict,headline}'),
               sparkimpact.report_html_text(document #>> '{verdict,detail}'),
               (SELECT string_agg(sparkimpact.report_html_term(k.label, k.value, k.estimated), '')
                FROM sparkimpact.report_key_figures(document) AS k)),
        sparkimpact.report_html_fixes(document),
        sparkimpact.report_html_time_split(document),
        sparkimpact.report_html_timeline(document),
        sparkimpact.report_html_what_if(document),
        (SELECT string_agg(format('<section><h2>%s</h2><ul class="card limits">%s</ul></section>',
                                  g.heading, g.items), E'\n' ORDER BY g.heading DESC)
         FROM (SELECT l.heading, string_agg('<li>' || sparkimpact.report_html_prose(l.words)
                                            || sparkimpact.report_html_steps(l.finding) || '</li>', '') AS items
               FROM sparkimpact.report_limits(document) AS l
               GROUP BY l.heading) AS g),
        (SELECT '<section><h2>The run</h2><dl class="card facts">'
                || string_agg(sparkimpact.report_html_term(f.label, f.value, false), '') || '</dl></section>'
         FROM sparkimpact.report_run_facts(document) AS f),
        '<footer class="note">Made by sparkimpact from the event log of the run. A figure marked '
        '<span class="estimate">&asymp;</span> is an estimate.</footer>',
        E'</main></body></html>\n');
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.report_html(jsonb) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_html(jsonb) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_html(jsonb) IS
    'Part of report(): the document as one HTML page that loads and runs nothing.';
