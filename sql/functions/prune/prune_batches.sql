-- requires: tables/runs
CREATE FUNCTION sparkimpact.prune_batches(ended_by timestamptz, stages_only boolean)
RETURNS SETOF uuid[]
LANGUAGE plpgsql STABLE STRICT
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    batch_size CONSTANT integer := 500;
BEGIN
    RETURN QUERY
    SELECT array_agg(due.run_id)
    FROM (SELECT r.run_id,
                 (row_number() OVER (ORDER BY coalesce(r.close_time, r.ingested_at)) - 1) / batch_size
          FROM sparkimpact.runs AS r
          WHERE coalesce(r.close_time, r.ingested_at) <= ended_by
            AND NOT (stages_only AND r.stages_pruned IS TRUE)) AS due (run_id, batch)
    GROUP BY due.batch
    ORDER BY due.batch;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.prune_batches FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.prune_batches TO sparkimpact_loader;

COMMENT ON FUNCTION sparkimpact.prune_batches IS
    'Internal: the runs that prune() has work to do on, oldest first, as many at a time as one transaction takes.';
