-- requires: tables/runs tables/stages tables/queries tables/findings tables/run_facts
CREATE FUNCTION sparkimpact.delete_runs(run_ids uuid[])
RETURNS void
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off -- a plan made while the tables were small must not outlast that
AS $$
BEGIN
    -- The row in runs goes first: it is the lock that loaders of a run queue for. A run that one
    -- of them replaces meanwhile escapes, and must then keep its other rows too.
    WITH deleted AS (DELETE FROM sparkimpact.runs AS r WHERE r.run_id = ANY (run_ids) RETURNING r.run_id)
    SELECT array_agg(d.run_id) INTO run_ids FROM deleted AS d;
    DELETE FROM sparkimpact.run_facts AS f WHERE f.run_id = ANY (run_ids);
    DELETE FROM sparkimpact.findings AS f WHERE f.run_id = ANY (run_ids);
    DELETE FROM sparkimpact.queries AS q WHERE q.run_id = ANY (run_ids);
    DELETE FROM sparkimpact.stages AS s WHERE s.run_id = ANY (run_ids);
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.delete_runs FROM PUBLIC;

COMMENT ON FUNCTION sparkimpact.delete_runs IS
    'Deletes runs from every table. Whatever deletes a run does it through this.';
