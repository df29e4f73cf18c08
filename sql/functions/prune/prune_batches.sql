-- requires: tables/runs
CREATE FUNCTION sparkimpact.prune_batches(ended_by timestamptz, most bigint, stages_only boolean)
RETURNS SETOF uuid[]
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    batch_size CONSTANT integer := 500;
BEGIN
    IF ended_by IS NULL AND coalesce(most, 0) = 0 THEN
        RETURN;
    END IF;

    RETURN QUERY
    WITH due AS MATERIALIZED (
        SELECT r.run_id, coalesce(r.close_time, r.ingested_at) AS ended
        FROM sparkimpact.runs AS r
        WHERE coalesce(r.close_time, r.ingested_at) <= coalesce(ended_by, 'infinity')
          AND NOT (stages_only AND r.stages_pruned IS TRUE)
    )
    SELECT array_agg(d.run_id)
    FROM (SELECT due.run_id, row_number() OVER (ORDER BY due.ended, due.run_id) - 1 FROM due)
        AS d (run_id, place)
    WHERE most IS NULL OR d.place < most
    GROUP BY d.place / batch_size
    ORDER BY min(d.place);
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.prune_batches FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.prune_batches TO sparkimpact_admin;

COMMENT ON FUNCTION sparkimpact.prune_batches IS
    'Internal: the runs that had ended by then, or the oldest so many, in batches for one transaction each.';
