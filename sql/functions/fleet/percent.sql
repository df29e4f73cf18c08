CREATE FUNCTION sparkimpact.percent(part double precision, whole double precision)
RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 100 * part / nullif(whole, 0);

REVOKE ALL ON FUNCTION sparkimpact.percent FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.percent TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.percent IS
    'The part as a share of the whole, in percent; NULL if the whole is 0.';
