-- requires: types/executor_summary
CREATE FUNCTION sparkimpact.log_executors(log text)
RETURNS SETOF sparkimpact.executor_summary
LANGUAGE C VOLATILE STRICT PARALLEL SAFE COST 10000 ROWS 20
AS 'MODULE_PATHNAME', 'sparkimpact_log_executors';

CREATE FUNCTION sparkimpact.log_executors(log bytea)
RETURNS SETOF sparkimpact.executor_summary
LANGUAGE C STABLE STRICT PARALLEL SAFE COST 10000 ROWS 20
AS 'MODULE_PATHNAME', 'sparkimpact_log_executors';

CREATE FUNCTION sparkimpact.log_executors(log oid)
RETURNS SETOF sparkimpact.executor_summary
LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE COST 10000 ROWS 20
AS 'MODULE_PATHNAME', 'sparkimpact_log_executors';

REVOKE ALL ON FUNCTION
    sparkimpact.log_executors(text),
    sparkimpact.log_executors(bytea),
    sparkimpact.log_executors(oid)
FROM PUBLIC;
GRANT EXECUTE ON FUNCTION
    sparkimpact.log_executors(text),
    sparkimpact.log_executors(bytea),
    sparkimpact.log_executors(oid)
TO sparkimpact_loader;

COMMENT ON FUNCTION sparkimpact.log_executors(text) IS
    'Every executor, from a Spark event log at a path on the server.';
COMMENT ON FUNCTION sparkimpact.log_executors(bytea) IS
    'Every executor, from a Spark event log given as bytes.';
COMMENT ON FUNCTION sparkimpact.log_executors(oid) IS
    'Every executor, from a Spark event log in a large object.';
