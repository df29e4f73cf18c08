-- requires: types/stage_summary
CREATE FUNCTION sparkimpact.log_stages(log text)
RETURNS SETOF sparkimpact.stage_summary
LANGUAGE C VOLATILE STRICT PARALLEL SAFE COST 10000 ROWS 100
AS 'MODULE_PATHNAME', 'sparkimpact_log_stages';

CREATE FUNCTION sparkimpact.log_stages(log bytea)
RETURNS SETOF sparkimpact.stage_summary
LANGUAGE C STABLE STRICT PARALLEL SAFE COST 10000 ROWS 100
AS 'MODULE_PATHNAME', 'sparkimpact_log_stages';

CREATE FUNCTION sparkimpact.log_stages(log oid)
RETURNS SETOF sparkimpact.stage_summary
LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE COST 10000 ROWS 100
AS 'MODULE_PATHNAME', 'sparkimpact_log_stages';

REVOKE ALL ON FUNCTION
    sparkimpact.log_stages(text),
    sparkimpact.log_stages(bytea),
    sparkimpact.log_stages(oid)
FROM PUBLIC;
GRANT EXECUTE ON FUNCTION
    sparkimpact.log_stages(text),
    sparkimpact.log_stages(bytea),
    sparkimpact.log_stages(oid)
TO sparkimpact_loader;

COMMENT ON FUNCTION sparkimpact.log_stages(text) IS
    'Every stage attempt, from a Spark event log at a path on the server.';
COMMENT ON FUNCTION sparkimpact.log_stages(bytea) IS
    'Every stage attempt, from a Spark event log given as bytes.';
COMMENT ON FUNCTION sparkimpact.log_stages(oid) IS
    'Every stage attempt, from a Spark event log in a large object.';
