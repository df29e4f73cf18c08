CREATE FUNCTION sparkimpact.distribute()
RETURNS void
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
SET client_min_messages = warning -- Citus advises the truncation that is done here
AS $$
DECLARE
    done regclass[];
    member regclass;
    is_per_run boolean;
    reader regrole;
BEGIN
    IF NOT EXISTS (SELECT FROM pg_extension AS e WHERE e.extname = 'citus') THEN
        RAISE EXCEPTION 'extension "citus" is not installed in this database'
            USING ERRCODE = 'object_not_in_prerequisite_state',
                  HINT = 'Run CREATE EXTENSION citus on every node, and add the workers with citus_add_node().';
    END IF;

    -- Citus is named only in strings, so that this function can be checked without it.
    EXECUTE $q$SELECT ARRAY(SELECT logicalrelid FROM pg_dist_partition
                            WHERE partmethod = 'h' OR repmodel = 't')$q$ INTO done;

    -- Citus spells out the default of added_by, so a policy has to guard it in place of the grant.
    IF 'sparkimpact.sources'::regclass <> ALL (done) THEN
        ALTER TABLE sparkimpact.sources ENABLE ROW LEVEL SECURITY;
        -- Not one restrictive policy: a shard would get it as a permissive one.
        CREATE POLICY sources_select ON sparkimpact.sources FOR SELECT USING (true);
        CREATE POLICY sources_update ON sparkimpact.sources FOR UPDATE USING (true);
        CREATE POLICY sources_delete ON sparkimpact.sources FOR DELETE USING (true);
        CREATE POLICY sources_insert ON sparkimpact.sources FOR INSERT
            WITH CHECK (added_by = CURRENT_USER);
        GRANT INSERT (added_by) ON sparkimpact.sources TO sparkimpact_loader;
    END IF;

    -- A table whose key starts with run_id is sharded like runs. Every node gets a copy of the rest.
    FOR member, is_per_run IN
        SELECT t.oid, a.attname = 'run_id'
        FROM pg_extension AS e
        JOIN pg_class AS t ON t.oid = ANY (e.extconfig) AND t.relkind = 'r'
        LEFT JOIN pg_index AS i ON i.indrelid = t.oid AND i.indisprimary
        LEFT JOIN pg_attribute AS a ON a.attrelid = t.oid AND a.attnum = i.indkey[0]
        WHERE e.extname = 'sparkimpact' AND t.oid <> ALL (done)
        ORDER BY t.relname <> 'runs', t.relname
    LOOP
        IF is_per_run THEN
            EXECUTE $q$SELECT create_distributed_table($1, 'run_id', colocate_with => $2)$q$
            USING member, CASE member WHEN 'sparkimpact.runs'::regclass THEN 'none'
                                      ELSE 'sparkimpact.runs' END;
        ELSE
            EXECUTE 'SELECT create_reference_table($1)' USING member;
        END IF;
        EXECUTE 'SELECT truncate_local_data_after_distributing_table($1)' USING member;
    END LOOP;

    -- Citus sends a role that is older than itself to the workers only when a table needs it.
    CREATE TABLE sparkimpact.role_carrier ();
    FOR reader IN
        SELECT r.oid FROM pg_roles AS r
        WHERE pg_has_role(r.oid, 'sparkimpact_reader', 'MEMBER') AND NOT r.rolsuper
    LOOP
        EXECUTE format('GRANT SELECT ON sparkimpact.role_carrier TO %s', reader);
    END LOOP;
    EXECUTE $q$SELECT create_reference_table('sparkimpact.role_carrier')$q$;
    DROP TABLE sparkimpact.role_carrier;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.distribute FROM PUBLIC;

COMMENT ON FUNCTION sparkimpact.distribute IS
    'Shards the stored runs over the workers of a Citus cluster. Calling it again changes nothing.';
