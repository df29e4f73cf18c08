CREATE FUNCTION sparkimpact.report_natural_order(name text)
RETURNS text
LANGUAGE sql IMMUTABLE
RETURN regexp_replace(regexp_replace(name, '\d+', repeat('0', 20) || '\&', 'g'), '0*(\d{20})', '\1', 'g');

REVOKE ALL ON FUNCTION sparkimpact.report_natural_order(text) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_natural_order(text) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_natural_order(text) IS
    'Part of report(): a sort key by which node2 comes before node10.';
