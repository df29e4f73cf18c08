-- Drawings are laid out in percent and have no viewBox, so they fit a phone and their text stays legible.
CREATE FUNCTION sparkimpact.report_html_percent(share double precision)
RETURNS text
LANGUAGE sql IMMUTABLE
RETURN trim_scale(round(100 * least(greatest(share, 0), 1)::numeric, 2))::text || '%';

REVOKE ALL ON FUNCTION sparkimpact.report_html_percent(double precision) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_html_percent(double precision) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_html_percent(double precision) IS
    'Part of report(): a share of the width of a drawing, as an SVG length.';
