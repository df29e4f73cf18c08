CREATE FUNCTION sparkimpact.severity_level(severity text)
RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN pg_catalog.array_position(ARRAY['info', 'warning', 'critical'], severity);

REVOKE ALL ON FUNCTION sparkimpact.severity_level FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.severity_level TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.severity_level IS '1 for info, 2 for warning and 3 for critical.';
