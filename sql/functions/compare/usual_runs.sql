-- requires: tables/run_facts tables/runs
CREATE FUNCTION sparkimpact.usual_runs(run sparkimpact.runs)
RETURNS uuid[]
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    ids CONSTANT uuid[] := ARRAY(
        SELECT r.run_id
        FROM (SELECT f.run_id, f.duration_ms FROM sparkimpact.run_facts AS f
              WHERE f.job = run.job AND f.succeeded AND f.start_time < run.start_time
              ORDER BY f.start_time DESC, f.run_id
              LIMIT 10) AS r
        ORDER BY r.duration_ms, r.run_id);
BEGIN
    RETURN CASE WHEN cardinality(ids) >= 3 THEN ids ELSE '{}' END;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.usual_runs FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.usual_runs TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.usual_runs IS
    'The last ten successful runs of the same job before a run, shortest first; none unless there are three.';
