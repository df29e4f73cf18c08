-- requires: types/run_digest functions/fleet/share_savings functions/fleet/stage_sites
-- requires: functions/fleet/lost_share
-- requires: functions/jobs/labelled_owner functions/compare/fix_mark functions/compare/run_failed
CREATE FUNCTION sparkimpact.summarize_run(
    run sparkimpact.runs,
    stages sparkimpact.stages[],
    findings sparkimpact.findings[],
    stacks sparkimpact.call_stacks[])
RETURNS sparkimpact.run_digest
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_nestloop = off -- the planner takes every array for short, and a run can have 10,000 stages
SET jit = off
AS $$
DECLARE
    unknown CONSTANT float8 := 'NaN'::float8;
    no_id CONSTANT uuid := '00000000-0000-0000-0000-000000000000'::uuid;
    idle_share CONSTANT float8 := CASE WHEN run.core_hours = 0 THEN 0
                                       ELSE run.idle_core_ms / 3600000 / run.core_hours END;
    lost_share CONSTANT float8 := CASE WHEN sparkimpact.run_failed(run)
                                       THEN sparkimpact.lost_share(run, stages) END;
    facts sparkimpact.run_facts;
    site_stacks sparkimpact.call_stacks[];
BEGIN
    facts.run_id := run.run_id;
    facts.job := run.job;
    facts.labels := run.labels;
    facts.owner := sparkimpact.labelled_owner(run.labels);
    facts.start_time := coalesce(run.start_time, run.close_time, run.ingested_at);
    facts.failed := sparkimpact.run_failed(run);
    facts.succeeded := NOT facts.failed AND run.wall_clock_ms IS NOT NULL;
    facts.run_ms := run.run_ms;
    facts.duration_ms := run.wall_clock_ms;
    facts.core_hours := run.core_hours;
    facts.memory_gb_hours := run.memory_gb_hours;
    facts.idle_core_hours := run.idle_core_ms / 3600000;
    facts.task_time_ms := run.task_time_ms;
    facts.gc_time_ms := run.gc_time_ms;
    facts.input_bytes := run.input_bytes;
    facts.shuffle_bytes := run.shuffle_write_bytes;
    facts.spill_bytes := run.disk_spill_bytes;
    facts.peak_executors := run.peak_executors;
    facts.conf_id := run.conf_id;
    facts.fix_marks := ARRAY(SELECT sparkimpact.fix_mark(f.finding_key) FROM unnest(findings) AS f
                             WHERE f.actionable AND f.rank <= 50 AND f.finding_key IS NOT NULL);

    WITH fixes AS (
        SELECT coalesce(CASE WHEN f.actionable THEN md5(f.finding_key)::uuid END, no_id) AS id,
               coalesce(nullif(f.stage_ids, '{}'), ARRAY[f.stage_id]) AS stage_ids, s.*
        FROM unnest(findings) AS f
        JOIN sparkimpact.share_savings(run, findings, lost_share) AS s ON s.rank = f.rank
    ),
    sites AS (
        SELECT s.*, s.task_ms / sum(s.task_ms) OVER () AS share
        FROM sparkimpact.stage_sites(stages, stacks) AS s
        UNION ALL
        -- A run that did no work still held executors.
        SELECT no_id, NULL, NULL, NULL, 0, 0, 0, 0, 0, 1
        WHERE NOT EXISTS (SELECT FROM unnest(stages) AS s WHERE s.spent_task_time_ms > 0)
    ),
    -- The saving of a fix goes to the call sites of its stages, by their task time.
    placed AS (
        SELECT w.site_id, sum(w.part * w.core_hours) AS core_hours,
               sum(w.part * w.gib_hours) AS gib_hours, sum(w.part * w.saving_ms) AS saving_ms
        FROM (SELECT stage.site_id, f.core_hours, f.gib_hours, f.saving_ms,
                     stage.task_ms / sum(stage.task_ms) OVER (PARTITION BY f.rank) AS part
              FROM (SELECT unnest(x.stage_ids) AS stage_id, x.rank, x.core_hours, x.gib_hours,
                           x.saving_ms FROM fixes AS x) AS f
              JOIN (SELECT unnest(s.stage_ids) AS stage_id, unnest(s.stage_task_ms)::float8 AS task_ms,
                           s.site_id FROM sites AS s) AS stage ON stage.stage_id = f.stage_id) AS w
        GROUP BY w.site_id
    ),
    all_fixes AS (
        SELECT coalesce(array_agg(f.id ORDER BY f.rank), '{}') AS ids,
               coalesce(array_agg(ARRAY[coalesce(f.core_hours, unknown), coalesce(f.gib_hours, unknown),
                                        coalesce(f.saving_ms, unknown)] ORDER BY f.rank), '{}') AS figures,
               coalesce(sum(f.core_hours), 0 * run.expected_saving_ms * run.core_hours) AS core_hours,
               coalesce(sum(f.gib_hours), 0 * run.expected_saving_ms * run.memory_gb_hours) AS gib_hours,
               coalesce(sum(f.saving_ms), 0 * run.expected_saving_ms) AS saving_ms
        FROM fixes AS f
    ),
    -- Idle capacity, and the saving of a fix with no stage, go to all call sites by task time.
    spread AS (
        SELECT s.site_id, min(s.frames) AS frames, sum(s.share) AS share, sum(s.task_ms) AS task_ms,
               sum(s.cpu_ms) AS cpu_ms, sum(s.gc_ms) AS gc_ms, sum(s.fetch_wait_ms) AS fetch_wait_ms,
               sum(s.serialization_ms) AS serialization_ms
        FROM sites AS s
        GROUP BY s.site_id
    ),
    unplaced AS (
        -- Rounding can leave a trace below zero.
        SELECT abs((SELECT core_hours FROM all_fixes) - coalesce(sum(p.core_hours), 0)) AS core_hours,
               abs((SELECT gib_hours FROM all_fixes) - coalesce(sum(p.gib_hours), 0)) AS gib_hours,
               abs((SELECT saving_ms FROM all_fixes) - coalesce(sum(p.saving_ms), 0)) AS saving_ms
        FROM placed AS p
    ),
    all_sites AS (
        SELECT array_agg(s.site_id ORDER BY s.site_id) AS ids,
               array_agg(array_replace(ARRAY[
                   s.share * (1 - idle_share) * run.core_hours,
                   s.share * (1 - idle_share) * run.memory_gb_hours,
                   s.share * idle_share * run.core_hours,
                   s.share * idle_share * run.memory_gb_hours,
                   s.share * u.core_hours + coalesce(p.core_hours, 0),
                   s.share * u.gib_hours + coalesce(p.gib_hours, 0),
                   s.share * u.saving_ms + coalesce(p.saving_ms, 0),
                   s.task_ms, s.cpu_ms, s.gc_ms, s.fetch_wait_ms, s.serialization_ms],
                   NULL, unknown) ORDER BY s.site_id) AS figures,
               array_agg((s.site_id, s.frames)::sparkimpact.call_stacks)
                   FILTER (WHERE s.frames IS NOT NULL) AS stacks
        FROM spread AS s LEFT JOIN placed AS p ON p.site_id = s.site_id, unplaced AS u
    )
    SELECT f.ids, f.figures, f.core_hours, f.gib_hours, f.saving_ms, s.ids, s.figures, s.stacks
    INTO facts.fix_ids, facts.fix_figures, facts.saving_core_hours, facts.saving_gb_hours,
         facts.saving_ms, facts.site_ids, facts.site_figures, site_stacks
    FROM all_fixes AS f, all_sites AS s;

    RETURN (facts, site_stacks)::sparkimpact.run_digest;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.summarize_run FROM PUBLIC;

COMMENT ON FUNCTION sparkimpact.summarize_run IS
    'Divides the capacity and the savings of a run among its fixes and call sites.';
