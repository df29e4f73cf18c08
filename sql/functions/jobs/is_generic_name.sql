CREATE FUNCTION sparkimpact.is_generic_name(name text)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN pg_catalog.lower(coalesce(name, '') COLLATE "C") ~ (
    '^(?:[-_ .:0-9]*|(?:databricks|spark|pyspark|sparkr)[- ]?shell|(?:py)?spark|sparkr|sparklyr'
    '|spark[- ]?(?:app|application|job|session)|arrow-spark|zeppelin|ipykernel_launcher\.py'
    '|(?:__main__|main|app|application|job|run|driver|script|entrypoint)(?:\.(?:py|r|jar))?'
    '|livy-(?:session|batch).*|sparksql::.*|thrift jdbc/odbc server|spark connect server'
    '|hive on spark.*|org\.apache\.(?:spark\.(?:repl|deploy|sql)|livy|zeppelin|kyuubi)\..*'
    '|com\.databricks\..*|com\.amazonaws\.services\.glue\..*)$');

REVOKE ALL ON FUNCTION sparkimpact.is_generic_name FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.is_generic_name TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.is_generic_name IS
    'Whether the name of an application or program is a default that unrelated work shares.';
