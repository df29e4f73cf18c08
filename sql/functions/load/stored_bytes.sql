CREATE FUNCTION sparkimpact.stored_bytes()
RETURNS bigint
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    tables CONSTANT regclass[] := (SELECT e.extconfig FROM pg_extension AS e
                                   WHERE e.extname = 'sparkimpact');
    citus_tables CONSTANT regclass := to_regclass('pg_catalog.pg_dist_partition');
    sharded bigint;
BEGIN
    -- The rows of a table that Citus manages are in its shards, and the table itself is empty.
    IF citus_tables IS NOT NULL THEN
        EXECUTE format('SELECT sum(citus_total_relation_size(logicalrelid)) FROM %s
                        WHERE logicalrelid = ANY ($1)', citus_tables)
        INTO sharded USING tables;
    END IF;
    RETURN coalesce(sharded, 0) + (SELECT sum(pg_total_relation_size(t)) FROM unnest(tables) AS t);
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.stored_bytes FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.stored_bytes TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.stored_bytes IS
    'The space that the extension''s tables and indexes take on disk, in bytes.';
