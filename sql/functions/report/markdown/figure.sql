CREATE FUNCTION sparkimpact.report_markdown_figure(value text, estimated boolean)
RETURNS text
LANGUAGE sql IMMUTABLE
RETURN coalesce(value || CASE WHEN estimated THEN ' (est.)' ELSE '' END, 'unknown');

REVOKE ALL ON FUNCTION sparkimpact.report_markdown_figure(text, boolean) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_markdown_figure(text, boolean) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_markdown_figure(text, boolean) IS
    'Part of report(): a figure in Markdown, marked if it is an estimate or unknown.';
