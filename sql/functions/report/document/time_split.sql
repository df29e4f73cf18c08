CREATE FUNCTION sparkimpact.report_time_split(run sparkimpact.runs)
RETURNS jsonb
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    -- Spark's timers overlap a little, so the named parts can exceed the task time.
    other_ms double precision := run.task_time_ms - run.executor_cpu_time_ms - run.gc_time_ms
                                 - run.fetch_wait_ms - run.serialization_ms;
BEGIN
    RETURN (
        WITH parts(place, whole, label, ms) AS (VALUES
            (11, 'Wall clock', 'Stages running', run.stages_active_ms::double precision),
            (12, 'Wall clock', 'Before any stage', run.startup_ms),
            (13, 'Wall clock', 'Between stages', run.gaps_ms),
            (14, 'Wall clock', 'After the last stage', run.idle_ms),
            (21, 'Core time', 'Running tasks', run.busy_core_ms),
            (22, 'Core time', 'Idle with no stage', run.driver_waste_hours * 3600000),
            (23, 'Core time', 'Idle during stages', run.executor_waste_hours * 3600000),
            (31, 'Task time', 'JVM CPU', run.executor_cpu_time_ms),
            (32, 'Task time', 'Garbage collection', run.gc_time_ms),
            (33, 'Task time', 'Shuffle wait', run.fetch_wait_ms),
            (34, 'Task time', 'Serialisation', run.serialization_ms),
            (35, 'Task time', 'I/O, Python, other', CASE WHEN other_ms < 0 THEN 0 ELSE other_ms END)
        ), shares AS (
            -- A share of a whole with an unknown part would overstate the rest.
            SELECT p.*, CASE WHEN every(p.ms IS NOT NULL) OVER w
                             THEN sparkimpact.percent(p.ms, sum(p.ms) OVER w) END AS share_pct
            FROM parts AS p
            WINDOW w AS (PARTITION BY p.whole)
        )
        SELECT jsonb_agg(jsonb_build_object('title', g.whole, 'parts', g.parts) ORDER BY g.place)
        FROM (SELECT s.whole, min(s.place) AS place,
                     jsonb_agg(to_jsonb(s) - 'place' - 'whole' ORDER BY s.place) AS parts
              FROM shares AS s
              GROUP BY s.whole) AS g);
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.report_time_split(sparkimpact.runs) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_time_split(sparkimpact.runs) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_time_split(sparkimpact.runs) IS
    'Part of report(): the wall clock, core time and task time of a run, each in parts of so many ms.';
