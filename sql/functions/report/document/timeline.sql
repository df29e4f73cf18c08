CREATE FUNCTION sparkimpact.report_timeline(wanted uuid, run_start timestamptz, run_ms bigint)
RETURNS jsonb
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    most_stages CONSTANT integer := 30;
    attempts integer;
    picked jsonb;
    active nummultirange;
    critical nummultirange;
BEGIN
    WITH ran AS (
        SELECT s.stage_id, s.stage_attempt, s.status, s.name, s.operators, s.task_count,
               s.duration_ms, s.on_critical_path, s.sql_execution_id,
               round(1000 * extract(epoch FROM s.submitted_at - run_start)) AS start_ms
        FROM sparkimpact.stages AS s
        WHERE s.run_id = wanted AND s.status <> 'skipped'
    ), placed AS (
        -- A stage with no end in the log was still running when the log stopped.
        SELECT r.*, greatest(coalesce(r.duration_ms, run_ms - r.start_ms), 0) AS span_ms
        FROM ran AS r
    ), blamed AS (
        SELECT f.stage_id, f.stage_attempt FROM sparkimpact.findings AS f
        WHERE f.run_id = wanted AND f.stage_id IS NOT NULL
        ORDER BY f.rank
        LIMIT most_stages / 3
    ), ranked AS (
        SELECT p.*, count(*) OVER () AS total,
               row_number() OVER (ORDER BY (p.stage_id, p.stage_attempt) IN (SELECT * FROM blamed) DESC,
                                           p.span_ms DESC, p.stage_id, p.stage_attempt) AS place
        FROM placed AS p
    ), chosen AS (
        -- Where not all fit, rows are not filled up with stages too short to see.
        SELECT r.* FROM ranked AS r
        WHERE r.place <= CASE WHEN r.total <= most_stages OR r.span_ms >= run_ms / 200
                              THEN most_stages ELSE most_stages / 3 END
    )
    SELECT count(*),
           range_agg(numrange(p.start_ms, p.start_ms + p.span_ms))
               FILTER (WHERE p.start_ms IS NOT NULL),
           range_agg(numrange(p.start_ms, p.start_ms + p.span_ms))
               FILTER (WHERE p.start_ms IS NOT NULL AND p.on_critical_path),
           (SELECT jsonb_agg((to_jsonb(c) - 'span_ms' - 'total' - 'place')
                             || jsonb_build_object('query', q.description)
                             ORDER BY c.start_ms, c.stage_id, c.stage_attempt)
            FROM chosen AS c
            LEFT JOIN sparkimpact.queries AS q
                ON q.run_id = wanted AND q.execution_id = c.sql_execution_id)
    INTO attempts, active, critical, picked
    FROM placed AS p;

    RETURN jsonb_build_object(
        'stage_attempts', attempts,
        'stages', coalesce(picked, '[]'),
        'active_pct', sparkimpact.report_coverage(active, run_ms),
        'critical_pct', sparkimpact.report_coverage(critical, run_ms));
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.report_timeline(uuid, timestamptz, bigint) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_timeline(uuid, timestamptz, bigint) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_timeline(uuid, timestamptz, bigint) IS
    'Part of report(): the stages that matter most, and how busy each slice of the run was with all of them.';
