CREATE FUNCTION sparkimpact.watcher_state()
RETURNS text
LANGUAGE plpgsql SECURITY DEFINER -- Others may not see what another role's processes are.
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN (SELECT CASE
                WHEN bool_or(a.backend_type = 'sparkimpact pass') THEN 'loading'
                WHEN bool_or(a.backend_type = 'sparkimpact watcher') THEN 'idle'
                ELSE 'off'
            END
            FROM pg_stat_activity AS a
            WHERE a.datname = current_database());
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.watcher_state FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.watcher_state TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.watcher_state IS
    'What the watcher is doing in this database: off, idle or loading.';
