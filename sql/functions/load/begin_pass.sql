-- requires: tables/ingest_passes functions/site_thresholds
-- requires: functions/load/is_below functions/load/is_up_to_date
CREATE FUNCTION sparkimpact.begin_pass(
    id uuid, directory text, started timestamptz, by_watcher boolean, version integer,
    given_labels jsonb, path_ids uuid[], sizes bigint[], modified timestamptz[])
RETURNS TABLE (place integer, changed boolean, last_read_at timestamptz, fruitless_reads integer,
               crashes integer, suspect boolean)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan
SET enable_nestloop = off -- the planner cannot tell how much of ingest_log is below a directory
SET jit = off
AS $$
DECLARE
    most_crashes CONSTANT integer := 2;
    overrides CONSTANT jsonb := sparkimpact.site_thresholds();

    -- The server throws its statistics away when it recovers from a crash.
    last_crash CONSTANT timestamptz := pg_stat_get_bgwriter_stat_reset_time();
    ended_in_crash boolean;
BEGIN
    -- Passes over nested directories would otherwise lock the same rows in different orders.
    PERFORM pg_advisory_xact_lock('sparkimpact.ingest_log'::regclass::integer, 0);

    ended_in_crash := EXISTS (SELECT FROM sparkimpact.ingest_passes AS p
                              WHERE p.path_id = id AND p.finished_at IS NULL
                                AND p.started_at < last_crash);

    DELETE FROM sparkimpact.ingest_log AS l
    WHERE sparkimpact.is_below(l.path, directory) AND l.read_at < started
      AND NOT EXISTS (SELECT FROM unnest(path_ids) AS f (path_id) WHERE f.path_id = l.path_id);

    UPDATE sparkimpact.ingest_log AS l
    SET status = 'failed', read_at = started, crashes = l.crashes + 1,
        retry = l.crashes + 1 < most_crashes,
        error = 'the server crashed while it was reading "' || l.path || '"',
        hint = 'See the server''s log for the cause. Touch the file to have it read again.'
    WHERE sparkimpact.is_below(l.path, directory) AND l.status = 'loading'
      AND l.read_at < last_crash;

    INSERT INTO sparkimpact.ingest_passes (path_id, path, watched, pid, started_at)
    VALUES (id, directory, by_watcher, pg_backend_pid(), started)
    ON CONFLICT (path_id) DO UPDATE
    SET watched = excluded.watched, pid = excluded.pid, started_at = excluded.started_at,
        finished_at = NULL, error = NULL,
        loaded = NULL, failed = NULL, ignored = NULL, unchanged = NULL, waiting = NULL;

    RETURN QUERY
    SELECT f.place::integer, c.changed, coalesce(l.read_at, started),
           CASE WHEN c.changed OR l.retry THEN coalesce(l.fruitless_reads, 0) ELSE 0 END,
           coalesce(l.crashes, 0),
           ended_in_crash OR (l.crashes > 0 OR l.status = 'loading') IS TRUE
    FROM unnest(path_ids, sizes, modified) WITH ORDINALITY AS f (path_id, bytes, modified_at, place)
    LEFT JOIN sparkimpact.ingest_log AS l ON l.path_id = f.path_id
    CROSS JOIN LATERAL (
        SELECT (l.bytes <> f.bytes OR l.modified_at <> f.modified_at) IS TRUE) AS c (changed)
    WHERE NOT sparkimpact.is_up_to_date(ROW(l.*)::sparkimpact.ingest_log, -- a shard has another type
                                        f.bytes, f.modified_at, version, given_labels, overrides)
    ORDER BY coalesce(l.crashes, 0) DESC, f.modified_at;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.begin_pass FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.begin_pass TO sparkimpact_loader;

COMMENT ON FUNCTION sparkimpact.begin_pass IS
    'Internal: brings ingest_log into line with the listing of a directory, and returns the logs to read.';
