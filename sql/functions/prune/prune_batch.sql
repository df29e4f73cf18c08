-- requires: tables/pruned_runs functions/delete_runs functions/lock_many_runs
CREATE FUNCTION sparkimpact.prune_batch(run_ids uuid[], stages_only boolean)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    PERFORM sparkimpact.lock_many_runs();

    IF stages_only THEN
        UPDATE sparkimpact.runs AS r SET stages_pruned = true WHERE r.run_id = ANY (run_ids);
        DELETE FROM sparkimpact.queries AS q WHERE q.run_id = ANY (run_ids);
        DELETE FROM sparkimpact.stages AS s WHERE s.run_id = ANY (run_ids);
    ELSE
        INSERT INTO sparkimpact.pruned_runs (run_id, event_count)
        SELECT r.run_id, r.event_count FROM sparkimpact.runs AS r WHERE r.run_id = ANY (run_ids)
        ON CONFLICT (run_id) DO UPDATE SET event_count = excluded.event_count;
        PERFORM sparkimpact.delete_runs(run_ids);
    END IF;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.prune_batch FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.prune_batch TO sparkimpact_admin;

COMMENT ON FUNCTION sparkimpact.prune_batch IS
    'Internal: deletes runs for good, or only their stages and queries.';
