-- requires: tables/findings
CREATE FUNCTION sparkimpact.finding_label(finding sparkimpact.findings)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (finding).type || coalesce(' at ' || pg_catalog.left((finding).location, 60), '');

REVOKE ALL ON FUNCTION sparkimpact.finding_label FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.finding_label TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.finding_label IS
    'A finding in a few words, such as "skew at Job.scala:12".';
