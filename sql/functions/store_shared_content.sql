-- requires: views/configurations views/call_stacks
CREATE FUNCTION sparkimpact.store_shared_content(
    run_id uuid,
    new_configurations sparkimpact.configurations[],
    new_call_stacks sparkimpact.call_stacks[])
RETURNS void
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    id uuid;
    properties jsonb;
    frames text[];
BEGIN
    -- Keeps prune_shared_content() from deleting what is found to be there already.
    LOCK sparkimpact.configuration_copies, sparkimpact.call_stack_copies IN ROW EXCLUSIVE MODE;

    -- Row by row: under Citus, INSERT ... SELECT would make all other loaders wait for our commit.
    FOR id, properties IN
        SELECT n.conf_id, n.properties
        FROM unnest(new_configurations) AS n
        WHERE NOT EXISTS (SELECT FROM sparkimpact.configuration_copies AS c WHERE c.conf_id = n.conf_id)
    LOOP
        INSERT INTO sparkimpact.configuration_copies VALUES (id, run_id, properties);
    END LOOP;

    FOR id, frames IN
        SELECT DISTINCT ON (n.stack_id) n.stack_id, n.frames
        FROM unnest(new_call_stacks) AS n
        WHERE NOT EXISTS (SELECT FROM sparkimpact.call_stack_copies AS c WHERE c.stack_id = n.stack_id)
    LOOP
        INSERT INTO sparkimpact.call_stack_copies VALUES (id, run_id, frames);
    END LOOP;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.store_shared_content FROM PUBLIC;

COMMENT ON FUNCTION sparkimpact.store_shared_content IS
    'Stores those configurations and call stacks of a run that no other run has brought yet.';
