-- requires: tables/findings
CREATE FUNCTION sparkimpact.run_findings(run_id uuid)
RETURNS SETOF sparkimpact.findings
LANGUAGE plpgsql STABLE ROWS 10
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN QUERY
    SELECT * FROM sparkimpact.findings AS f
    WHERE f.run_id = run_findings.run_id AND f.actionable
    ORDER BY f.rank;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.run_findings FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.run_findings TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.run_findings IS
    'The findings of a run that call for action, best fix first.';
