-- requires: types/compare/shift functions/compare/stored_run views/fleet/price_list
-- requires: functions/fleet/cost_of
CREATE FUNCTION sparkimpact.shift_runs(
    shift sparkimpact.shift,
    OUT before sparkimpact.runs,
    OUT after sparkimpact.runs,
    OUT cost_per_core_hour double precision)
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
AS $$
DECLARE
    price_list CONSTANT sparkimpact.prices[] := (TABLE sparkimpact.price_list);
BEGIN
    before := sparkimpact.stored_run(shift.example_before);
    after := sparkimpact.stored_run(shift.example_after);
    cost_per_core_hour := sparkimpact.cost_of(price_list, after.labels, shift.latest, 1,
                                              after.memory_gb_hours / nullif(after.core_hours, 0));
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.shift_runs FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.shift_runs TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.shift_runs IS
    'The runs on either side of a shift: their executors and Spark versions, and what a core-hour costs the job.';
