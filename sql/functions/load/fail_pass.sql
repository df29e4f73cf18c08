-- requires: tables/ingest_passes
CREATE FUNCTION sparkimpact.fail_pass(id uuid, directory text, started timestamptz, cause text)
RETURNS void
LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    -- The same trouble every few seconds would flood the server's log.
    IF NOT EXISTS (SELECT FROM sparkimpact.ingest_passes AS p WHERE p.path_id = id AND p.error = cause)
    THEN
        RAISE WARNING 'could not load from "%": %', directory, cause;
    END IF;

    INSERT INTO sparkimpact.ingest_passes (path_id, path, watched, pid, started_at, error)
    VALUES (id, directory, true, pg_backend_pid(), started, cause)
    ON CONFLICT (path_id) DO UPDATE
    SET watched = true, pid = excluded.pid, started_at = excluded.started_at,
        finished_at = NULL, error = excluded.error,
        loaded = NULL, failed = NULL, ignored = NULL, unchanged = NULL, waiting = NULL;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.fail_pass FROM PUBLIC;

COMMENT ON FUNCTION sparkimpact.fail_pass IS
    'Internal: records why the watcher could not make a pass over a directory.';
