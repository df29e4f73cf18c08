-- requires: views/fleet/hotspots functions/fleet/narrowed
CREATE FUNCTION sparkimpact.hotspots(
    since timestamptz DEFAULT NULL,
    until timestamptz DEFAULT NULL,
    owner text DEFAULT NULL,
    job text DEFAULT NULL)
RETURNS SETOF sparkimpact.hotspots
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, sparkimpact, pg_temp
SET jit = off
SET work_mem = '128MB'
AS $$
BEGIN
    RETURN QUERY EXECUTE sparkimpact.narrowed('stack_costs', 'hotspots')
                         || ' WHERE $4 IS NULL OR owner = $4'
    USING since, until, job, owner;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.hotspots FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.hotspots TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.hotspots IS
    'The view hotspots over the runs that started from since and before until.';
