-- requires: tables/ingest_log
CREATE FUNCTION sparkimpact.record_log(
    id uuid, size bigint, modified timestamptz, version integer, given_labels jsonb,
    overrides jsonb, log_path text, outcome text, cause text, cure text, may_pass boolean,
    runs uuid[], complete boolean, started timestamptz)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    INSERT INTO sparkimpact.ingest_log AS l
        (path_id, path, status, error, hint, run_ids, bytes, modified_at, read_at, elapsed_ms,
         retry, fruitless_reads, crashes, labels, thresholds, analysis_version)
    VALUES (id, log_path, outcome, cause, cure, runs, nullif(size, -1),
            CASE WHEN size >= 0 THEN modified END, started,
            extract(epoch FROM clock_timestamp() - started) * 1000,
            may_pass, (NOT complete AND outcome <> 'loading')::integer, 0,
            given_labels, overrides, version)
    ON CONFLICT (path_id) DO UPDATE
    SET status = excluded.status, error = excluded.error, hint = excluded.hint,
        run_ids = excluded.run_ids, bytes = excluded.bytes, modified_at = excluded.modified_at,
        read_at = excluded.read_at, elapsed_ms = excluded.elapsed_ms, retry = excluded.retry,
        fruitless_reads = CASE WHEN complete THEN 0
                               ELSE l.fruitless_reads + excluded.fruitless_reads END,
        crashes = CASE WHEN excluded.status = 'loading' THEN l.crashes ELSE 0 END,
        labels = excluded.labels, thresholds = excluded.thresholds,
        analysis_version = excluded.analysis_version;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.record_log FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.record_log TO sparkimpact_loader;

COMMENT ON FUNCTION sparkimpact.record_log IS
    'Internal: writes the row of one log in ingest_log. A size of -1 is unknown.';
