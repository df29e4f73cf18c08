CREATE FUNCTION sparkimpact.report_html_stage(stage jsonb, run_ms double precision, links text)
RETURNS text
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    thinnest CONSTANT double precision := 0.004;
    start double precision := (stage ->> 'start_ms')::double precision / run_ms;
    width double precision := coalesce((stage ->> 'duration_ms')::double precision / run_ms, 1 - start);
    label text := sparkimpact.report_html_text(left(concat_ws(' | ',
        stage ->> 'operators', coalesce(nullif(btrim(stage ->> 'query'), ''), stage ->> 'name')), 240));
    look text := CASE WHEN stage ->> 'status' = 'failed' THEN 'failed'
                      WHEN stage -> 'on_critical_path' = 'true' THEN 'path'
                      ELSE 'aside' END;
BEGIN
    RETURN concat(
        '<tr><th scope="row" title="', label, '"><b>', stage ->> 'stage_id',
        '.' || nullif(stage ->> 'stage_attempt', '0'), '</b> ', links, '<bdi>', label, '</bdi></th><td>',
        '<svg height="18" role="img" aria-label="' || concat_ws(', ',
            'Starts at ' || sparkimpact.report_figure(stage -> 'start_ms', 'ms'),
            sparkimpact.report_html_text(stage ->> 'status'),
            CASE WHEN stage -> 'on_critical_path' = 'true' THEN 'on the critical path' END) || '">',
        CASE WHEN start IS NOT NULL THEN format('<rect class="%s" x="%s" width="%s" %s rx="2"/>', look,
            sparkimpact.report_html_percent(least(start, 1 - thinnest)),
            sparkimpact.report_html_percent(greatest(width, thinnest)),
            -- Thickness tells the critical path where colour cannot.
            CASE WHEN stage -> 'on_critical_path' = 'true' THEN 'y="2" height="14"'
                 ELSE 'y="6" height="6"' END) END,
        '</svg></td><td>',
        sparkimpact.report_html_figure(sparkimpact.report_figure(stage -> 'duration_ms', 'ms'), false),
        CASE WHEN look = 'failed' THEN '<small>failed</small>' END,
        '</td><td>',
        sparkimpact.report_html_figure(sparkimpact.report_figure(stage -> 'task_count', ''), false),
        E'</td></tr>\n');
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.report_html_stage(jsonb, double precision, text) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_html_stage(jsonb, double precision, text) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_html_stage(jsonb, double precision, text) IS
    'Part of report(): the row of a stage in the timeline.';
