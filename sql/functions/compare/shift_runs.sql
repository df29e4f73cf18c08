-- requires: types/compare/shift functions/compare/stored_run views/fleet/price_list
-- requires: functions/fleet/cost_of
CREATE FUNCTION sparkimpact.shift_runs(shift sparkimpact.shift)
RETURNS TABLE (before sparkimpact.runs, after sparkimpact.runs, cost_per_core_hour double precision)
LANGUAGE plpgsql STABLE ROWS 1
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    price_list CONSTANT sparkimpact.prices[] := (TABLE sparkimpact.price_list);
    a CONSTANT sparkimpact.runs := sparkimpact.stored_run(shift.example_after);
BEGIN
    RETURN QUERY
    SELECT sparkimpact.stored_run(shift.example_before), a,
           sparkimpact.cost_of(price_list, a.labels, shift.latest, 1,
                               a.memory_gb_hours / nullif(a.core_hours, 0));
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.shift_runs FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.shift_runs TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.shift_runs IS
    'A typical run from each side of a shift, and what a core-hour with its memory costs the job.';
