CREATE FUNCTION sparkimpact.report_html_what_if(document jsonb)
RETURNS text
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    actual_slots numeric := round((document #>> '{run,total_slots}')::numeric);
    base CONSTANT integer := 200;
    height CONSTANT integer := 176;
BEGIN
    RETURN '<section><h2>On a smaller or larger cluster</h2>' || coalesce((
        WITH points AS (
            SELECT w.*, w.slots = actual_slots AS actual, max(w.predicted_ms) OVER () AS top_ms,
                   sparkimpact.report_html_percent(0.18 + 0.77 * ln(w.slots::float8 / min(w.slots) OVER ())
                       / nullif(ln(max(w.slots) OVER ()::float8 / min(w.slots) OVER ()), 0)) AS x,
                   round(base - height * w.predicted_ms / nullif(max(w.predicted_ms) OVER (), 0)) AS y
            FROM jsonb_to_recordset(document -> 'what_if')
                AS w(slots integer, predicted_ms float8, core_hours float8)
        ), joined AS (
            SELECT p.*, lag(p.x, 1, p.x) OVER w AS last_x, lag(p.y, 1, p.y) OVER w AS last_y
            FROM points AS p
            WINDOW w AS (ORDER BY p.slots)
        )
        SELECT concat(
            '<p class="note">The same tasks, with no fix, replayed on other numbers of task slots. '
            'A very small cluster would also spill, and a very large one wait on storage.</p>'
            '<div class="card what-if"><svg height="244" role="img" '
            'aria-label="Estimated run length by task slots; the table has the figures">',
            (SELECT string_agg(format('<line class="grid" x1="14%%" x2="100%%" y1="%1$s" y2="%1$s"/>'
                                      '<text y="%1$s" dy="4">%2$s</text>', round(base - height * step),
                                      CASE WHEN step = 0 THEN '0'
                                           ELSE sparkimpact.report_amount(step * top.ms, 'ms') END), '')
             FROM unnest(ARRAY[0, 0.5, 1]) AS step, (SELECT max(top_ms) FROM points) AS top(ms)),
            string_agg(format('<line class="curve" x1="%s" y1="%s" x2="%s" y2="%s"/>',
                              j.last_x, j.last_y, j.x, j.y), ''),
            string_agg(format('<circle cx="%1$s" cy="%2$s" r="4"/>'
                              '<text x="%1$s" y="218" text-anchor="middle">%3$s</text>', j.x, j.y, j.slots), ''),
            string_agg(format('<circle class="path" cx="%1$s" cy="%2$s" r="6"/><text class="actual" x="%1$s" '
                              'y="%2$s" dx="-4" dy="-14">this run</text>', j.x, j.y), '')
                FILTER (WHERE j.actual),
            '<text x="57%" y="239" text-anchor="middle">task slots (log scale)</text></svg>'
            '<table><thead><tr><th scope="col">Slots</th><th scope="col">Run length</th>'
            '<th scope="col">Core-hours</th></tr></thead><tbody>',
            string_agg(format('<tr%s><th scope="row">%s</th><td>%s</td><td>%s</td></tr>',
                CASE WHEN j.actual THEN ' class="actual"' END,
                j.slots || CASE WHEN j.actual THEN ' (this run)' ELSE '' END,
                sparkimpact.report_html_figure(sparkimpact.report_amount(j.predicted_ms, 'ms'), j.actual IS NOT TRUE),
                sparkimpact.report_html_figure(sparkimpact.report_amount(j.core_hours, ''), j.actual IS NOT TRUE)),
                '' ORDER BY j.slots),
            '</tbody></table></div>')
        FROM joined AS j
        HAVING count(j.y) > 1), '<p class="note">Unknown: the log has too little to replay the run.</p>')
        || '</section>';
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.report_html_what_if(jsonb) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_html_what_if(jsonb) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_html_what_if(jsonb) IS
    'Part of report(): the what-if curve and its table in HTML.';
