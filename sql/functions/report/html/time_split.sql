CREATE FUNCTION sparkimpact.report_html_time_split(document jsonb)
RETURNS text
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN (
        WITH parts AS (
            SELECT w.place AS whole, w.split ->> 'title' AS title, p.*,
                   sum(p.share_pct) OVER (PARTITION BY w.place ORDER BY p.place) - p.share_pct AS before_pct
            FROM jsonb_array_elements(document -> 'time_split') WITH ORDINALITY AS w(split, place),
                 ROWS FROM (jsonb_to_recordset(w.split -> 'parts') AS (label text, ms float8, share_pct float8))
                     WITH ORDINALITY AS p(label, ms, share_pct, place)
        ), bars AS (
            SELECT p.whole, format(
                '<div><h3>%s</h3><svg class="stack" height="14" aria-hidden="true">%s</svg>'
                '<table class="legend">%s</table></div>', p.title,
                string_agg(format('<rect class="part%s" x="%s" width="%s" height="14"/>', p.place,
                                  sparkimpact.report_html_percent(p.before_pct / 100),
                                  sparkimpact.report_html_percent(p.share_pct / 100)), '' ORDER BY p.place)
                    FILTER (WHERE p.share_pct > 0),
                string_agg(format('<tr><th scope="row"><i class="part%s"></i>%s</th><td>%s</td><td>%s</td></tr>',
                                  p.place, p.label,
                                  sparkimpact.report_html_figure(sparkimpact.report_amount(p.ms, 'ms'), false),
                                  sparkimpact.report_amount(p.share_pct, 'pct')), '' ORDER BY p.place)) AS bar
            FROM parts AS p
            GROUP BY p.whole, p.title
        )
        SELECT '<section><h2>Where the time went</h2><div class="card splits">'
               || string_agg(b.bar, E'\n' ORDER BY b.whole) || '</div></section>'
        FROM bars AS b);
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.report_html_time_split(jsonb) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_html_time_split(jsonb) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_html_time_split(jsonb) IS
    'Part of report(): where the time went, as stacked bars with legends.';
