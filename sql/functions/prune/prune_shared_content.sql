-- requires: tables/configuration_copies tables/call_stack_copies
-- requires: tables/runs tables/run_facts tables/stages tables/queries
CREATE FUNCTION sparkimpact.prune_shared_content()
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    unused uuid[];
BEGIN
    -- A loader that finds its content already there must not lose it before it commits.
    LOCK sparkimpact.configuration_copies, sparkimpact.call_stack_copies IN SHARE ROW EXCLUSIVE MODE;

    unused := ARRAY(SELECT c.conf_id FROM sparkimpact.configuration_copies AS c
                    EXCEPT SELECT DISTINCT r.conf_id FROM sparkimpact.runs AS r
                    EXCEPT SELECT DISTINCT q.conf_id FROM sparkimpact.queries AS q);
    DELETE FROM sparkimpact.configuration_copies AS c WHERE c.conf_id = ANY (unused);

    unused := ARRAY(SELECT c.stack_id FROM sparkimpact.call_stack_copies AS c
                    EXCEPT SELECT DISTINCT unnest(f.site_ids) FROM sparkimpact.run_facts AS f
                    EXCEPT SELECT DISTINCT q.stack_id FROM sparkimpact.queries AS q
                    EXCEPT SELECT DISTINCT unnest(ARRAY[s.stack_id, s.execution_stack_id])
                           FROM sparkimpact.stages AS s);
    DELETE FROM sparkimpact.call_stack_copies AS c WHERE c.stack_id = ANY (unused);
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.prune_shared_content FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.prune_shared_content TO sparkimpact_admin;

COMMENT ON FUNCTION sparkimpact.prune_shared_content IS
    'Internal: deletes the configurations and call stacks that no run refers to.';
