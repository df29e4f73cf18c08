-- requires: types/compare/shift functions/compare/setting_changes
CREATE FUNCTION sparkimpact.shift_settings(shift sparkimpact.shift)
RETURNS text
LANGUAGE plpgsql STABLE COST 1000
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
AS $$
BEGIN
    RETURN (
        SELECT string_agg(format('%s: %s -> %s', c.key, coalesce(left(c.before, 100), 'unset'),
                                 coalesce(left(c.after, 100), 'unset')), '; ')
        FROM sparkimpact.setting_changes(shift.example_before, shift.example_after) AS c
        WHERE c.key NOT IN (SELECT key FROM sparkimpact.setting_changes(shift.earlier_run, shift.example_before))
           OR c.key NOT IN (SELECT key FROM sparkimpact.setting_changes(shift.example_after, shift.later_run)));
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.shift_settings FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.shift_settings TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.shift_settings IS
    'The settings that changed at a shift, as "key: old -> new; ...", without those that change on every run.';
