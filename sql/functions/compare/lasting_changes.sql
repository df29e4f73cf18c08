-- requires: functions/compare/setting_changes
CREATE FUNCTION sparkimpact.lasting_changes(earlier uuid, baseline uuid, candidate uuid, later uuid)
RETURNS text
LANGUAGE plpgsql STABLE COST 1000
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN (
        SELECT string_agg(format('%s: %s -> %s', c.key, coalesce(left(c.before, 100), 'unset'),
                                 coalesce(left(c.after, 100), 'unset')), '; ')
        FROM sparkimpact.setting_changes(baseline, candidate) AS c
        WHERE c.key NOT IN (SELECT key FROM sparkimpact.setting_changes(earlier, baseline))
           OR c.key NOT IN (SELECT key FROM sparkimpact.setting_changes(candidate, later)));
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.lasting_changes FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.lasting_changes TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.lasting_changes IS
    'The settings that changed from baseline to candidate, as "key: old -> new; ...", without those that change at each of the four runs.';
