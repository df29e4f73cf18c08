-- requires: functions/compare/run_failed functions/compare/movement
-- requires: functions/compare/pretty_change
CREATE FUNCTION sparkimpact.verdict(baseline sparkimpact.runs, candidate sparkimpact.runs,
                                    OUT tone text, OUT headline text)
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    pace CONSTANT text := sparkimpact.movement(baseline.wall_clock_ms, candidate.wall_clock_ms);
    cost CONSTANT text := sparkimpact.movement(baseline.core_hours, candidate.core_hours);
    -- Waiting for the cluster can hide what a change did.
    work CONSTANT text := sparkimpact.movement(baseline.wall_clock_ms - baseline.startup_ms,
                                               candidate.wall_clock_ms - candidate.startup_ms);
    movements CONSTANT text[] := ARRAY[pace, cost, CASE WHEN pace <> 'same' THEN work END];
    failures CONSTANT integer := sign(coalesce(
        nullif(sparkimpact.run_failed(candidate)::integer - sparkimpact.run_failed(baseline)::integer, 0),
        candidate.failed_jobs - baseline.failed_jobs));
BEGIN
    -- A run that fails early is not a fast one.
    IF failures <> 0 THEN
        tone := CASE WHEN failures > 0 THEN 'worse' ELSE 'better' END;
        headline := format('The %s failed. Failed Spark jobs went from %s to %s.',
                           CASE WHEN failures > 0 THEN 'candidate' ELSE 'baseline' END,
                           baseline.failed_jobs, candidate.failed_jobs);
    ELSIF pace IS NULL OR baseline.wall_clock_ms = 0 THEN
        tone := 'unknown';
        headline := 'The times cannot be compared, as a log does not cover its whole run.';
    ELSE
        tone := CASE WHEN movements @> '{higher, lower}' THEN 'mixed'
                     WHEN movements @> '{higher}' THEN 'worse'
                     WHEN movements @> '{lower}' THEN 'better'
                     ELSE 'same' END;
        headline := format('The candidate %s (%s)%s.',
            CASE pace WHEN 'same' THEN 'took about as long'
                      ELSE format('took %s%% %s',
                                  round(abs(sparkimpact.change_pct(baseline.wall_clock_ms,
                                                                   candidate.wall_clock_ms))),
                                  CASE pace WHEN 'higher' THEN 'longer' ELSE 'less time' END) END,
            sparkimpact.pretty_change(baseline.wall_clock_ms, candidate.wall_clock_ms, 'ms'),
            CASE WHEN cost <> 'same' AND baseline.core_hours > 0
                 THEN format(' and held %s%% %s core-hours',
                             round(abs(sparkimpact.change_pct(baseline.core_hours, candidate.core_hours))),
                             CASE cost WHEN 'higher' THEN 'more' ELSE 'fewer' END) END);
        IF work <> pace AND abs(candidate.startup_ms - baseline.startup_ms) >= baseline.wall_clock_ms / 20 THEN
            headline := headline || format(' Its start-up went from %s, and the rest from %s.',
                sparkimpact.pretty_change(baseline.startup_ms, candidate.startup_ms, 'ms'),
                sparkimpact.pretty_change(baseline.wall_clock_ms - baseline.startup_ms,
                                          candidate.wall_clock_ms - candidate.startup_ms, 'ms'));
        END IF;
    END IF;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.verdict FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.verdict TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.verdict IS
    'Whether the candidate is better, worse, the same, mixed or unknown, and why in a sentence.';
