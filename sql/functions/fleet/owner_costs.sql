-- requires: views/fleet/owner_costs functions/fleet/narrowed
CREATE FUNCTION sparkimpact.owner_costs(
    since timestamptz DEFAULT NULL,
    until timestamptz DEFAULT NULL,
    job text DEFAULT NULL)
RETURNS SETOF sparkimpact.owner_costs
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, sparkimpact, pg_temp
SET jit = off
SET work_mem = '128MB'
AS $$
BEGIN
    RETURN QUERY EXECUTE sparkimpact.narrowed('stack_costs', 'owner_costs') USING since, until, job;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.owner_costs FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.owner_costs TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.owner_costs IS
    'The view owner_costs over the runs that started from since and before until.';
