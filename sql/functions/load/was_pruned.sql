-- requires: tables/pruned_runs tables/runs
CREATE FUNCTION sparkimpact.was_pruned(id uuid, events bigint)
RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER -- Citus lets only the role that stored a run read it before the commit.
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM sparkimpact.pruned_runs AS p
                   WHERE p.run_id = id AND p.event_count >= events)
    THEN
        RETURN false;
    END IF;
    RETURN NOT EXISTS (SELECT FROM sparkimpact.runs AS r WHERE r.run_id = id);
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.was_pruned FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.was_pruned TO sparkimpact_loader;

COMMENT ON FUNCTION sparkimpact.was_pruned IS
    'Internal: whether prune() deleted the run, and nobody has brought it back with ingest().';
