-- requires: tables/ingest_log tables/ingest_passes tables/pruned_runs functions/load/is_below
CREATE FUNCTION sparkimpact.prune_ingest_log()
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    abandoned CONSTANT timestamptz := now() - interval '60 days';
    emptied uuid[];
BEGIN
    PERFORM pg_advisory_xact_lock('sparkimpact.ingest_log'::regclass::integer, 0);

    -- No pass will notice that files have gone from a directory which is no longer loaded.
    DELETE FROM sparkimpact.ingest_passes AS p WHERE p.started_at < abandoned;
    DELETE FROM sparkimpact.ingest_log AS l
    WHERE l.read_at < abandoned
      AND NOT EXISTS (SELECT FROM sparkimpact.ingest_passes AS p
                      WHERE sparkimpact.is_below(l.path, p.path));

    -- An archive of several runs gets this status when it is next read.
    emptied := ARRAY(SELECT l.path_id
                     FROM sparkimpact.pruned_runs AS p
                     JOIN sparkimpact.ingest_log AS l ON l.run_ids = ARRAY[p.run_id]
                     WHERE l.status = 'loaded'
                       AND NOT EXISTS (SELECT FROM sparkimpact.runs AS r WHERE r.run_id = p.run_id));
    UPDATE sparkimpact.ingest_log AS l SET status = 'pruned', run_ids = '{}'
    WHERE l.path_id = ANY (emptied);
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.prune_ingest_log FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.prune_ingest_log TO sparkimpact_admin;

COMMENT ON FUNCTION sparkimpact.prune_ingest_log IS
    'Internal: marks the logs of pruned runs, and forgets directories that have not been loaded for 60 days.';
