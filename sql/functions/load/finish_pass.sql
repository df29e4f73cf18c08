-- requires: tables/ingest_passes tables/ingest_log functions/load/is_below
CREATE FUNCTION sparkimpact.finish_pass(
    id uuid, directory text, started timestamptz, left_for_later integer)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_custom_plan
SET jit = off
AS $$
DECLARE
    most_warnings CONSTANT integer := 100;
    finished CONSTANT timestamptz := clock_timestamp();
    seconds CONSTANT double precision := extract(epoch FROM finished - started);
    own_pid CONSTANT integer := pg_backend_pid();
    tally record;
    failure record;
BEGIN
    SELECT count(*) FILTER (WHERE l.read_at >= started AND l.status = 'loaded') AS loaded,
           count(*) FILTER (WHERE l.read_at >= started AND l.status = 'failed') AS failed,
           count(*) FILTER (WHERE l.read_at >= started AND l.status IN ('ignored', 'pruned')) AS ignored,
           count(*) FILTER (WHERE l.read_at < started) AS unchanged,
           count(*) FILTER (WHERE l.read_at < started AND l.status = 'failed') AS failed_before,
           coalesce(sum(l.bytes) FILTER (WHERE l.read_at >= started AND l.status = 'loaded'), 0) AS bytes
    INTO tally
    FROM sparkimpact.ingest_log AS l
    WHERE sparkimpact.is_below(l.path, directory);

    UPDATE sparkimpact.ingest_passes AS p
    SET pid = own_pid, finished_at = finished, loaded = tally.loaded, failed = tally.failed,
        ignored = tally.ignored, unchanged = tally.unchanged, waiting = left_for_later,
        passes = p.passes + 1, total_ms = p.total_ms + seconds * 1000,
        total_bytes = p.total_bytes + tally.bytes
    WHERE p.path_id = id;

    FOR failure IN
        SELECT l.path, l.error, l.hint
        FROM sparkimpact.ingest_log AS l
        WHERE l.status = 'failed' AND l.read_at >= started AND sparkimpact.is_below(l.path, directory)
        ORDER BY l.path
        LIMIT most_warnings
    LOOP
        IF strpos(failure.error, failure.path) = 0 THEN
            failure.error := format('could not load "%s": %s', failure.path, failure.error);
        END IF;
        RAISE WARNING '%', failure.error
            USING HINT = coalesce(failure.hint, 'The table sparkimpact.ingest_log lists every failure.');
    END LOOP;

    RAISE NOTICE '% loaded, % failed, % ignored, % unchanged%, in % s',
        tally.loaded, tally.failed, tally.ignored, tally.unchanged,
        coalesce(' (of which ' || nullif(tally.failed_before, 0) || ' failed before)', ''),
        round(seconds::numeric, 1);
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.finish_pass FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.finish_pass TO sparkimpact_loader;

COMMENT ON FUNCTION sparkimpact.finish_pass IS
    'Internal: records the end of a pass over a directory, and reports its failures and a summary.';
