-- A restore commits table by table. A run that the watcher stored meanwhile could collide with the
-- dump's copy of it, and the failed COPY would lose that whole table.
CREATE FUNCTION sparkimpact.is_being_restored()
RETURNS boolean
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN EXISTS (SELECT FROM pg_stat_activity AS a
                   WHERE a.datname = current_database() AND a.application_name = 'pg_restore'
                     AND has_table_privilege(a.usesysid, 'sparkimpact.runs', 'INSERT'))
        OR EXISTS (SELECT FROM pg_stat_progress_copy AS c
                   JOIN pg_extension AS e ON c.relid = ANY (e.extconfig)
                   WHERE c.datname = current_database() AND c.command = 'COPY FROM'
                     AND e.extname = 'sparkimpact');
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.is_being_restored FROM PUBLIC;

COMMENT ON FUNCTION sparkimpact.is_being_restored IS
    'Internal: whether pg_restore, or the COPY of a plain dump, is filling the tables.';
