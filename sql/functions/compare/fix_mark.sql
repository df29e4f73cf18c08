CREATE FUNCTION sparkimpact.fix_mark(finding_key text)
RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ('x' || pg_catalog.left(pg_catalog.md5(finding_key), 8))::bit(32)::integer;

REVOKE ALL ON FUNCTION sparkimpact.fix_mark FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.fix_mark TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.fix_mark IS
    'A short digest of a finding_key, which tells apart the findings of one job.';
