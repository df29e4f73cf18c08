-- requires: types/compare/shift functions/compare/lasting_changes
CREATE FUNCTION sparkimpact.shift_settings(shift sparkimpact.shift)
RETURNS text
LANGUAGE sql STABLE
RETURN sparkimpact.lasting_changes((shift).earlier_run, (shift).example_before,
                                   (shift).example_after, (shift).later_run);

REVOKE ALL ON FUNCTION sparkimpact.shift_settings FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.shift_settings TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.shift_settings IS
    'The settings that changed at a shift, as "key: old -> new; ...", without those that change on every run.';
