-- requires: tables/runs tables/queries views/configurations
CREATE FUNCTION sparkimpact.run_settings(run_id uuid, OUT submitted jsonb, OUT set_in_code jsonb)
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    session_ids CONSTANT uuid[] := ARRAY(
        SELECT DISTINCT q.conf_id FROM sparkimpact.queries AS q
        WHERE q.run_id = run_settings.run_id AND q.conf_id IS NOT NULL);
    run record;
BEGIN
    -- Citus may refuse to join the two in a transaction that has just stored a run.
    SELECT r.conf_id, r.stages_pruned INTO run
    FROM sparkimpact.runs AS r
    WHERE r.run_id = run_settings.run_id;

    SELECT c.properties, CASE WHEN run.stages_pruned IS NOT TRUE THEN '{}'::jsonb END
    INTO submitted, set_in_code
    FROM sparkimpact.configurations AS c
    WHERE c.conf_id = run.conf_id;

    IF session_ids <> '{}' THEN
        SELECT coalesce(jsonb_object_agg(s.key, s.value), '{}') INTO set_in_code
        FROM (SELECT p.key,
                     string_agg(DISTINCT p.value COLLATE "C", ', ' ORDER BY p.value COLLATE "C") AS value
              FROM sparkimpact.configurations AS c, jsonb_each_text(c.properties) AS p
              WHERE c.conf_id = ANY (session_ids)
              GROUP BY p.key) AS s;
    END IF;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.run_settings FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.run_settings TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.run_settings IS
    'The properties that a run was submitted with, and those that its code set for queries, where several values of one key are listed together. The latter are NULL once queries are pruned.';
