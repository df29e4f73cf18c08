-- requires: functions/prune/prune_batches functions/prune/prune_batch
CREATE PROCEDURE sparkimpact.prune_runs(
    ended_by timestamptz, most bigint, stages_only boolean, OUT pruned bigint)
LANGUAGE plpgsql
AS $$
DECLARE
    batch pg_catalog.uuid[];
BEGIN
    pruned := 0;
    FOR batch IN SELECT * FROM sparkimpact.prune_batches(ended_by, most, stages_only) LOOP
        PERFORM sparkimpact.prune_batch(batch, stages_only);
        COMMIT AND CHAIN;
        pruned := pruned OPERATOR(pg_catalog.+) pg_catalog.cardinality(batch);
    END LOOP;
END
$$;

REVOKE ALL ON PROCEDURE sparkimpact.prune_runs FROM PUBLIC;
GRANT EXECUTE ON PROCEDURE sparkimpact.prune_runs TO sparkimpact_admin;

COMMENT ON PROCEDURE sparkimpact.prune_runs IS
    'Internal: prunes the runs that had ended by then, or the oldest so many, with a commit after each batch.';
