CREATE FUNCTION sparkimpact.failure_order(type text)
RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE type WHEN 'stageFailed' THEN 1 WHEN 'failures' THEN 2 WHEN 'jobFailureRate' THEN 3 END;

REVOKE ALL ON FUNCTION sparkimpact.failure_order FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.failure_order TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.failure_order IS
    'Numbers the types of finding that report a failure, the nearest to its cause first. NULL for others.';
