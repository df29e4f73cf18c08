-- requires: functions/compare/stage_changes functions/compare/change_pct
-- requires: functions/compare/pretty_change
CREATE FUNCTION sparkimpact.observe_stage_growth(
    baseline uuid, candidate uuid, metric text, allowed double precision, qualities jsonb,
    OUT observed double precision, OUT detail text)
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    WITH pairs AS (
        SELECT qualities ? s.match AS eligible, (s.after).label, (s.after).stage_ids[1] AS stage_id,
               (to_jsonb(s.before) ->> metric)::float8 AS before,
               (to_jsonb(s.after) ->> metric)::float8 AS after
        FROM sparkimpact.stage_changes(baseline, candidate) AS s
    ), judged AS (
        -- A stage of milliseconds doubles by chance, so growth counts from 1% of the whole run.
        SELECT p.*, CASE WHEN p.after - p.before > (SELECT sum(a.before) FROM pairs AS a) / 100
                         THEN sparkimpact.change_pct(p.before, p.after) ELSE 0 END AS growth
        FROM pairs AS p
        WHERE p.eligible AND p.before IS NOT NULL AND p.after IS NOT NULL)
    SELECT max(j.growth),
           CASE WHEN count(*) = 0 THEN 'No stage of both runs has this figure.'
                ELSE format('Stages over the limit: %s of %s.',
                            count(*) FILTER (WHERE j.growth > allowed), count(*))
                     || array_to_string((array_agg(
                            format(' Stage %s, %s: %s.', j.stage_id, j.label, sparkimpact.pretty_change(
                                j.before, j.after, CASE WHEN metric LIKE '%bytes' THEN 'bytes'
                                    ELSE 'ms' END))
                            ORDER BY j.growth DESC, j.stage_id) FILTER (WHERE j.growth > allowed))[:3] || ''::text, '')
           END
    INTO observed, detail
    FROM judged AS j;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.observe_stage_growth FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.observe_stage_growth TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.observe_stage_growth IS
    'The largest growth of a metric in a paired stage, in percent, and the three worst stages over the limit.';
