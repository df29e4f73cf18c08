-- requires: tables/runs tables/run_facts tables/stages tables/queries tables/findings
-- requires: functions/load/stored_bytes

-- Deleting rows makes room in a table but does not shrink its files, so their size says nothing
-- about how much more has to go. This measures the rows of a sample of the runs instead.
CREATE FUNCTION sparkimpact.excess_runs(max_bytes bigint)
RETURNS bigint
LANGUAGE plpgsql STRICT
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    sample_size CONSTANT integer := 2000;
    row_overhead CONSTANT integer := 100; -- bytes of index entries and unused page
    sampled uuid[];
    runs_per_sampled double precision;
BEGIN
    IF sparkimpact.stored_bytes() <= max_bytes THEN
        RETURN 0;
    END IF;

    -- Ids are digests, so the lowest are a random sample.
    sampled := ARRAY(SELECT r.run_id FROM sparkimpact.runs AS r ORDER BY r.run_id LIMIT sample_size);
    SELECT count(*)::double precision / nullif(cardinality(sampled), 0) INTO runs_per_sampled
    FROM sparkimpact.runs;

    RETURN (
        WITH sizes AS MATERIALIZED (
            SELECT t.run_id, pg_column_size(t.*) AS bytes
            FROM sparkimpact.runs AS t WHERE t.run_id = ANY (sampled)
            UNION ALL
            SELECT t.run_id, pg_column_size(t.*)
            FROM sparkimpact.run_facts AS t WHERE t.run_id = ANY (sampled)
            UNION ALL
            SELECT t.run_id, pg_column_size(t.*)
            FROM sparkimpact.stages AS t WHERE t.run_id = ANY (sampled)
            UNION ALL
            SELECT t.run_id, pg_column_size(t.*)
            FROM sparkimpact.queries AS t WHERE t.run_id = ANY (sampled)
            UNION ALL
            SELECT t.run_id, pg_column_size(t.*)
            FROM sparkimpact.findings AS t WHERE t.run_id = ANY (sampled)
        ), ends AS MATERIALIZED (
            SELECT r.run_id, coalesce(r.close_time, r.ingested_at) AS ended
            FROM sparkimpact.runs AS r WHERE r.run_id = ANY (sampled)
        ), newest_first AS (
            SELECT sum(sum(s.bytes + row_overhead)) OVER (ORDER BY e.ended DESC, run_id DESC) AS bytes
            FROM ends AS e
            JOIN sizes AS s USING (run_id)
            GROUP BY e.ended, run_id
        )
        SELECT ceil(count(*) * runs_per_sampled)::bigint
        FROM newest_first AS n
        WHERE n.bytes * runs_per_sampled > max_bytes);
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.excess_runs FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.excess_runs TO sparkimpact_admin;

COMMENT ON FUNCTION sparkimpact.excess_runs IS
    'Internal: how many of the oldest runs have to go for the others to fit into so many bytes.';
