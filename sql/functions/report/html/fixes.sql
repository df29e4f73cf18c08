CREATE FUNCTION sparkimpact.report_html_fixes(document jsonb)
RETURNS text
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    run_ms double precision := nullif((document #>> '{run,run_ms}')::bigint, 0);
BEGIN
    RETURN (
        SELECT '<section><h2>What to fix</h2><p class="note">' || sparkimpact.report_fixes_note(document)
            || E'</p>\n' || string_agg(concat(
                format('<article id="fix-%1$s" class="fix %2$s"><header><h3><span class="rank">%1$s</span> '
                       '%3$s</h3><span class="severity">%2$s</span>', f.place,
                       sparkimpact.report_html_text(f.fix ->> 'severity'),
                       sparkimpact.report_html_text(f.fix ->> 'title')),
                CASE WHEN f.saving IS NULL THEN '<p class="saving unknown">saving not estimated</p>'
                     ELSE concat('<p class="saving">saves ', sparkimpact.report_html_figure(f.saving, true),
                                 ' <small>' || sparkimpact.report_amount(
                                     100 * (f.fix ->> 'expected_saving_ms')::float8 / run_ms, 'pct')
                                 || ' of the run</small>', '</p>') END,
                '</header><p class="where">', f.scope,
                ' &middot; <code>' || sparkimpact.report_html_text(f.fix ->> 'location') || '</code>',
                '</p><p class="advice">', sparkimpact.report_html_prose(f.fix ->> 'advice'), '</p>',
                '<blockquote>Logged: <samp>' || sparkimpact.report_html_text(f.logged) || '</samp></blockquote>',
                sparkimpact.report_html_steps(f.fix),
                '<footer>',
                (SELECT '<dl>' || string_agg(sparkimpact.report_html_term(x.label, x.value, x.estimated), '')
                        || '</dl>'
                 FROM sparkimpact.report_fix_facts(f.fix) AS x),
                '<p>' || sparkimpact.report_html_prose(f.fix ->> 'validation_required') || '</p>',
                E'</footer></article>\n'), '' ORDER BY f.place) || '</section>'
        FROM sparkimpact.report_fixes(document) AS f);
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.report_html_fixes(jsonb) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_html_fixes(jsonb) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_html_fixes(jsonb) IS
    'Part of report(): the ranked fixes in HTML; NULL if there are none.';
