-- requires: functions/compare/run_settings
CREATE FUNCTION sparkimpact.setting_changes(baseline uuid, candidate uuid)
RETURNS TABLE (key text, change text, before text, after text)
LANGUAGE plpgsql STABLE ROWS 10
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    b CONSTANT record := sparkimpact.run_settings(baseline);
    c CONSTANT record := sparkimpact.run_settings(candidate);
    old jsonb := b.submitted;
    new jsonb := c.submitted;
BEGIN
    IF b.set_in_code IS NOT NULL AND c.set_in_code IS NOT NULL THEN
        old := old || b.set_in_code;
        new := new || c.set_in_code;
    END IF;
    IF old <> new THEN
        RETURN QUERY
        SELECT k, CASE WHEN NOT old ? k THEN 'added' WHEN NOT new ? k THEN 'removed' ELSE 'changed' END,
               old ->> k, new ->> k
        FROM jsonb_object_keys(old || new) AS k
        WHERE old -> k IS DISTINCT FROM new -> k
          AND old -> k IS DISTINCT FROM 'null' AND new -> k IS DISTINCT FROM 'null'
        ORDER BY k COLLATE "C";
    END IF;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.setting_changes FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.setting_changes TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.setting_changes IS
    'The properties that differ between two runs: changed, added or removed. None if a run logged none; secrets are never compared.';
