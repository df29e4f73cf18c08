CREATE FUNCTION sparkimpact.pretty(figure double precision, unit text)
RETURNS text
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE
AS 'MODULE_PATHNAME', 'sparkimpact_pretty';

REVOKE ALL ON FUNCTION sparkimpact.pretty FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.pretty TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.pretty IS
    'A figure as people read it, such as "12.5 s" for the unit ms or "1.5 GiB" for bytes.';
