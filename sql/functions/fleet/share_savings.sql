-- requires: tables/runs tables/findings functions/fleet/failure_order
CREATE FUNCTION sparkimpact.share_savings(
    run sparkimpact.runs,
    findings sparkimpact.findings[],
    lost_share double precision)
RETURNS TABLE (
    rank integer,
    core_hours double precision,
    gib_hours double precision,
    saving_ms double precision)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    -- Findings that save the same in the same stage are one fix, which is not to be split in two.
    WITH distinct_fixes AS (
        SELECT f.rank, f.type, f.rule, f.raw_waste_value, f.evidence,
               CASE WHEN f.stage_id IS NULL OR f.rank = min(f.rank) OVER same_fix
                    THEN f.expected_saving_ms ELSE 0 * f.expected_saving_ms END AS alone_ms
        FROM pg_catalog.unnest(findings) AS f
        WINDOW same_fix AS (PARTITION BY f.stage_id, f.expected_saving_ms)
    ),
    -- Fixes overlap, so they share what the run gains from all of them at once.
    timed AS (
        SELECT f.*,
               f.alone_ms * least(1, coalesce((run).expected_saving_ms, max(f.alone_ms) OVER ())
                                     / nullif(sum(f.alone_ms) OVER (), 0)) AS ms
        FROM distinct_fixes AS f
    ),
    -- From here on, figures are shares of all that the run allocated.
    claimed AS (
        SELECT t.rank, t.ms,
               -- No executor is paid for while the run waits for the first.
               CASE WHEN t.type = 'coldStart' THEN 0 * t.ms
                    ELSE t.ms / nullif((run).run_ms, 0) END AS shorter,
               CASE t.type
                   WHEN 'driverTime' THEN t.raw_waste_value
                   WHEN 'rightSizing'
                       THEN (run).core_hours - (t.evidence ->> 'predicted_core_hours')::float8
               END / nullif((run).core_hours, 0) AS idle,
               t.rank = min(t.rank) FILTER (WHERE t.type = 'utilization' OR t.rule = 'idleCores')
                   OVER () AS takes_idle_rest,
               CASE WHEN t.rule = 'heapOverProvisioned'
                    THEN t.raw_waste_value / 1024 / 3600 / nullif((run).memory_gb_hours, 0)
               END AS heap
        FROM timed AS t
    ),
    -- A shorter run already sheds idle capacity. The other findings divide what is left of it.
    pooled AS (
        SELECT c.*, coalesce(sum(c.idle) OVER (), 0) AS idle_claimed,
               greatest(0, whole.idle - coalesce(sum(c.shorter) OVER (), 0)) AS idle_left,
               -- No cluster is always busy. One that is for 80% of the time is well sized.
               (1 - whole.idle) * (1 / 0.8 - 1) AS headroom
        FROM claimed AS c,
             (SELECT (run).idle_core_ms / 3600000 / nullif((run).core_hours, 0)) AS whole (idle)
    ),
    granted AS (
        SELECT p.rank, p.ms, p.heap,
               coalesce(p.shorter, p.idle * least(1, p.idle_left / nullif(p.idle_claimed, 0)),
                        CASE WHEN p.takes_idle_rest
                             THEN greatest(0, p.idle_left - p.idle_claimed - p.headroom) END) AS share
        FROM pooled AS p
    ),
    -- One finding stands for the failure. What was lost to it, no other fix can save as well.
    failure AS (
        SELECT f.rank
        FROM distinct_fixes AS f
        WHERE lost_share IS NOT NULL AND sparkimpact.failure_order(f.type) IS NOT NULL
          AND f.rule IS DISTINCT FROM 'stageCancelled' AND f.evidence -> 'recovered' IS DISTINCT FROM 'true'
        ORDER BY sparkimpact.failure_order(f.type), f.rank
        LIMIT 1
    ),
    settled AS (
        SELECT g.rank, g.ms, g.heap,
               CASE WHEN failure.rank IS NULL THEN g.share
                    WHEN failure.rank = g.rank THEN lost_share
                    ELSE g.share * (1 - lost_share) END AS share
        FROM granted AS g LEFT JOIN failure ON true
    )
    -- A smaller heap saves memory on the executors that remain.
    SELECT g.rank,
           (run).core_hours * coalesce(g.share, 0 * g.heap),
           (run).memory_gb_hours * coalesce(g.share, g.heap * (1 - coalesce(sum(g.share) OVER (), 0))),
           g.ms
    FROM settled AS g;
END;

REVOKE ALL ON FUNCTION sparkimpact.share_savings FROM PUBLIC;

COMMENT ON FUNCTION sparkimpact.share_savings IS
    'What each finding of a run saves when all are fixed, so that the figures can be added up.';
