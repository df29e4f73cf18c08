-- requires: functions/report/wording/figure
CREATE FUNCTION sparkimpact.report_fixes(document jsonb)
RETURNS TABLE (place bigint, fix jsonb, scope text, saving text, logged text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT f.place, f.fix,
           CASE WHEN f.fix ->> 'stage_id' IS NOT NULL
                    THEN concat('Stage ', f.fix ->> 'stage_id',
                                ' attempt ' || nullif(f.fix ->> 'stage_attempt', '0'),
                                ' and ' || nullif(greatest(stages.count - 1, 0), 0) || ' more')
                WHEN f.fix ->> 'execution_id' IS NOT NULL THEN 'Query ' || (f.fix ->> 'execution_id')
                ELSE 'Whole run' END,
           sparkimpact.report_figure(f.fix -> 'expected_saving_ms', 'ms'),
           -- The JVM's stack frames would bury the message.
           regexp_replace(f.fix ->> 'value_text', '\n\s+at \S+\(.*', '')
    FROM jsonb_path_query(document, '$.findings[*] ? (@.actionable == true)')
             WITH ORDINALITY AS f(fix, place),
         jsonb_array_length(nullif(f.fix -> 'stage_ids', 'null')) AS stages(count)
    ORDER BY f.place
    LIMIT 20;
END;

REVOKE ALL ON FUNCTION sparkimpact.report_fixes(jsonb) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_fixes(jsonb) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_fixes(jsonb) IS
    'Part of report(): the findings that are written out in full, best first.';
