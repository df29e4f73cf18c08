-- requires: tables/stages views/call_stacks
CREATE FUNCTION sparkimpact.stage_sites(stages sparkimpact.stages[], stacks sparkimpact.call_stacks[])
RETURNS TABLE (
    site_id uuid,
    frames text[],
    stage_ids integer[],
    stage_task_ms bigint[],
    task_ms double precision,
    cpu_ms double precision,
    gc_ms double precision,
    fetch_wait_ms double precision,
    serialization_ms double precision)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH origins AS (
        SELECT s.stack_id, nullif(s.execution_stack_id, s.stack_id) AS execution_stack_id,
               CASE WHEN coalesce(s.stack_id, s.execution_stack_id) IS NULL THEN s.name END AS name,
               array_agg(s.stage_id) AS stage_ids, array_agg(s.spent_task_time_ms) AS stage_task_ms,
               sum(s.spent_task_time_ms::float8) AS task_ms, sum(s.spent_cpu_time_ms) AS cpu_ms,
               sum(s.spent_gc_time_ms::float8) AS gc_ms,
               sum(s.spent_fetch_wait_ms::float8) AS fetch_wait_ms,
               sum(s.spent_serialization_ms::float8) AS serialization_ms
        FROM pg_catalog.unnest(stages) AS s
        WHERE s.spent_task_time_ms > 0
        GROUP BY 1, 2, 3
    )
    SELECT CASE WHEN pg_catalog.num_nonnulls(o.stack_id, o.execution_stack_id) = 1
                THEN coalesce(o.stack_id, o.execution_stack_id)
                ELSE pg_catalog.md5(pg_catalog.array_to_string(walk.frames, E'\n'))::uuid END,
           walk.frames, o.stage_ids, o.stage_task_ms,
           o.task_ms, o.cpu_ms, o.gc_ms, o.fetch_wait_ms, o.serialization_ms
    FROM origins AS o
    LEFT JOIN pg_catalog.unnest(stacks) AS own ON own.stack_id = o.stack_id
    LEFT JOIN pg_catalog.unnest(stacks) AS execution ON execution.stack_id = o.execution_stack_id,
    -- Python leaves no frames, only "collect at /jobs/etl.py:12" as the name, at times with the
    -- scratch directory of the run in its path.
    LATERAL (SELECT coalesce(
        own.frames || execution.frames,
        ARRAY[pg_catalog.regexp_replace(
            coalesce(substring(pg_catalog.left(o.name, 300) FROM '^\w+ at (.*\.py:[0-9]+)$'),
                     pg_catalog.left(o.name, 300), ''),
            '^.*/(?:container_[0-9e_]+|(?:spark-)?[-0-9a-f]{32,})/', '')])) AS walk (frames);
END;

REVOKE ALL ON FUNCTION sparkimpact.stage_sites FROM PUBLIC;

COMMENT ON FUNCTION sparkimpact.stage_sites IS
    'The stages of a run by where they came from: their own frames, then those of their SQL execution.';
