-- requires: types/compare/recent_run functions/compare/run_findings functions/compare/setting_size
CREATE FUNCTION sparkimpact.conf_votes(run sparkimpact.recent_run)
RETURNS TABLE (key text, direction text, value text, problem text, rank integer)
LANGUAGE plpgsql STABLE ROWS 5
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN QUERY
    WITH steps AS (
        SELECT s.key, s.direction, sparkimpact.report_title(f.type, f.rule) AS problem, f.rank,
               -- The steps of a fix that have no value are alternatives. Only the first gets one.
               coalesce(s.suggested, CASE WHEN s.place = 1 AND s.direction = 'increase' THEN
                   CASE WHEN s.key = 'spark.sql.shuffle.partitions'
                        THEN greatest(run.partitions_needed, 2 * coalesce(now.size, 200))::bigint::text
                        WHEN s.key IN ('spark.executor.memory', 'spark.driver.memory')
                        THEN 256 * ceil(1.5 * coalesce(now.size, 2 ^ 30) / 2 ^ 28) || 'm'
                        WHEN s.key = 'spark.executor.memoryOverhead'
                        THEN 128 * ceil(2 * coalesce(now.size,
                            greatest(384 * 2 ^ 20, heap.size / 10)) / 2 ^ 27) || 'm'
                   END END) AS value
        FROM sparkimpact.run_findings(run.run_id) AS f,
             ROWS FROM (jsonb_to_recordset(f.remediation) AS (kind text, key text, direction text,
                                                              suggested text))
                 WITH ORDINALITY AS s (kind, key, direction, suggested, place),
             sparkimpact.setting_size(s.key, run.settings ->> s.key) AS now (size),
             sparkimpact.setting_size('spark.executor.memory',
                                      run.settings ->> 'spark.executor.memory') AS heap (size)
        -- Dynamic allocation needs support from the cluster, which no log shows.
        WHERE s.kind = 'conf' AND s.key <> 'spark.dynamicAllocation.enabled'
          -- More heap is not worth paying for garbage collection that hardly delays the run, and
          -- will not cure that of a heap that is mostly empty.
          AND (f.type = 'gc' AND (f.severity = 'info' OR s.key = 'spark.executor.memory'
                                                         AND run.heap_peak_bytes < heap.size / 2))
              IS NOT TRUE)
    SELECT DISTINCT ON (s.key) s.key, s.direction, s.value, s.problem, s.rank
    FROM (SELECT *, first_value(a.direction) OVER (PARTITION BY a.key ORDER BY a.rank) AS best
          FROM steps AS a) AS s
    WHERE s.direction = s.best
    ORDER BY s.key, sparkimpact.setting_size(s.key, s.value) DESC NULLS LAST, s.value IS NULL, s.rank;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.conf_votes FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.conf_votes TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.conf_votes IS
    'What the findings of a run ask of each setting. Where they disagree, the best fix wins.';
