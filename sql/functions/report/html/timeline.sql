CREATE FUNCTION sparkimpact.report_html_timeline(document jsonb)
RETURNS text
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    timeline jsonb := document -> 'timeline';
    run_ms double precision := nullif((document #>> '{run,run_ms}')::bigint, 0);
    attempts integer := (timeline ->> 'stage_attempts')::integer;
    shown integer := jsonb_array_length(timeline -> 'stages');
    note text := 'The end of the run waited for the stages on the critical path.';
    overview text;
    stages text;
BEGIN
    IF shown < attempts THEN
        note := note || format(' The first row merges all %s: its height is the share of the time with '
                               'one running. Below it are %s of them, the longest and those with the best fixes.',
                               sparkimpact.report_count(attempts, 'stage attempt'), shown);
        SELECT '<tr class="overview"><th scope="row"><b>All stages</b></th><td><svg height="36" role="img" '
               'aria-label="How much of the time a stage was running" viewBox="0 0 100 100" '
               'preserveAspectRatio="none">' || string_agg(format('<path class="%s" d="M0 100%sV100z"/>', l.look,
                   (SELECT string_agg(format('V%sh1', 100 - pct::integer), '')
                    FROM jsonb_path_query(timeline -> l.series, '$[*] ? (@ != null)') AS pct)), '')
               || '</svg></td><td></td><td></td></tr>'
        INTO overview
        FROM (VALUES ('aside', 'active_pct'), ('path', 'critical_pct')) AS l(look, series);
    END IF;

    WITH fixes AS MATERIALIZED (SELECT * FROM sparkimpact.report_fixes(document))
    SELECT string_agg(sparkimpact.report_html_stage(s.stage, run_ms, (
               SELECT string_agg(format('<a href="#fix-%1$s">fix %1$s</a> ', f.place), '' ORDER BY f.place)
               FROM fixes AS f
               WHERE f.fix -> 'stage_ids' @> (s.stage -> 'stage_id'))), '' ORDER BY s.place)
    INTO stages
    FROM jsonb_array_elements(timeline -> 'stages') WITH ORDINALITY AS s(stage, place);

    RETURN '<section><h2>Stage timeline</h2><p class="note">' || note || '</p><div class="card">'
        || '<table class="timeline"><thead><tr><th scope="col">Stage</th><th scope="col">'
        || format('<svg height="16" role="img" aria-label="Time since the start"><text y="12">0</text>'
                  '<text x="50%%" y="12" text-anchor="middle">%s</text>'
                  '<text x="100%%" y="12" text-anchor="end">%s</text></svg>',
                  sparkimpact.report_amount(run_ms / 2, 'ms'), sparkimpact.report_amount(run_ms, 'ms'))
        || '</th><th scope="col">Took</th><th scope="col">Tasks</th></tr></thead><tbody>'
        || coalesce(overview, '') || stages
        || '</tbody></table><p class="key"><span><i class="path"></i>Critical path</span> '
           '<span><i class="aside"></i>Other stages</span> '
        || CASE WHEN timeline @? '$.stages[*] ? (@.status == "failed")'
                THEN '<span><i class="failed"></i>Failed</span>' ELSE '' END
        || '</p></div></section>';
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.report_html_timeline(jsonb) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_html_timeline(jsonb) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_html_timeline(jsonb) IS
    'Part of report(): the stage timeline in HTML; NULL if no stage is stored.';
