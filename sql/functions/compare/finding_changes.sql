-- requires: functions/compare/run_findings functions/compare/pair_stages
-- requires: functions/compare/severity_level functions/compare/stored_run functions/compare/fell_short
CREATE FUNCTION sparkimpact.finding_changes(baseline uuid, candidate uuid)
RETURNS TABLE (change text, before sparkimpact.findings, after sparkimpact.findings)
LANGUAGE plpgsql STABLE ROWS 10
SET search_path = pg_catalog, pg_temp
SET enable_nestloop = off -- the planner cannot know how many rows a function returns
SET jit = off
AS $$
DECLARE
    later CONSTANT sparkimpact.runs := sparkimpact.stored_run(candidate);
    partial CONSTANT boolean := sparkimpact.fell_short(later, sparkimpact.stored_run(baseline));
BEGIN
    RETURN QUERY
    WITH keyed AS (
        SELECT s.is_candidate, s.finding,
               bool_or(s.is_candidate) OVER key AND bool_or(NOT s.is_candidate) OVER key AS in_both
        FROM (SELECT false, f FROM sparkimpact.run_findings(baseline) AS f
              UNION ALL
              SELECT true, f FROM sparkimpact.run_findings(candidate) AS f) AS s (is_candidate, finding)
        WINDOW key AS (PARTITION BY (s.finding).finding_key)
    ), pairs AS (
        -- A change to its stage gives a finding a new key. Pairing is dear, and seldom needed.
        SELECT p.* FROM sparkimpact.pair_stages(baseline, candidate) AS p
        WHERE EXISTS (SELECT FROM keyed AS k WHERE NOT k.in_both
                      GROUP BY (k.finding).type HAVING count(DISTINCT k.is_candidate) = 2)
    ), places AS (
        SELECT s.is_candidate, s.rank, min(p.pair) AS pair
        FROM (SELECT k.is_candidate, (k.finding).rank,
                     unnest((k.finding).stage_ids || (k.finding).stage_id) AS stage_id
              FROM keyed AS k
              WHERE NOT k.in_both) AS s
        JOIN pairs AS p USING (is_candidate, stage_id)
        GROUP BY s.is_candidate, s.rank
    ), placed AS (
        SELECT k.is_candidate, k.finding,
               CASE WHEN p.pair IS NULL THEN (k.finding).finding_key
                    ELSE concat_ws(' ', (k.finding).type, (k.finding).rule, p.pair) END AS identity
        FROM keyed AS k
        LEFT JOIN places AS p ON p.is_candidate = k.is_candidate AND p.rank = (k.finding).rank
    ), lined_up AS (
        SELECT p.*, sparkimpact.severity_level((p.finding).severity) AS level,
               row_number() OVER (PARTITION BY p.is_candidate, p.identity
                                  ORDER BY sparkimpact.severity_level((p.finding).severity) DESC,
                                           (p.finding).rank) AS turn
        FROM placed AS p
    ), changes AS (
        SELECT CASE WHEN c.level > b.level THEN 'escalated'
                    WHEN c.level < b.level THEN 'eased'
                    WHEN b.level IS NULL THEN 'introduced'
                    WHEN partial OR later.checks_not_run ? (b.finding).type THEN 'unchecked'
                    ELSE 'resolved' END AS change,
               b.finding AS before, c.finding AS after
        FROM (SELECT * FROM lined_up AS l WHERE NOT l.is_candidate) AS b
        FULL JOIN (SELECT * FROM lined_up AS l WHERE l.is_candidate) AS c USING (identity, turn)
        WHERE b.level IS DISTINCT FROM c.level)
    SELECT c.* FROM changes AS c
    ORDER BY array_position(ARRAY['introduced', 'escalated', 'resolved', 'eased'], c.change),
             (c.after).rank, (c.before).rank;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.finding_changes FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.finding_changes TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.finding_changes IS
    'The findings that differ between two runs: introduced, escalated, eased, resolved, or unchecked if the candidate could not be judged.';
