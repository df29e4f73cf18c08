-- requires: functions/report/wording/count functions/report/wording/fixes
CREATE FUNCTION sparkimpact.report_fixes_note(document jsonb)
RETURNS text
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT concat_ws(' ',
        'Best first. A saving is an estimate of how much sooner the run would end with that fix '
        'alone, so savings do not add up.',
        CASE WHEN total > count(*)
            THEN format('These are the first %s of %s; the JSON report has them all.', count(*),
                        sparkimpact.report_count(total, 'finding')) END)
    FROM jsonb_array_length(jsonb_path_query_array(
             document, '$.findings[*] ? (@.actionable == true).rank')) AS total
    CROSS JOIN sparkimpact.report_fixes(document)
    GROUP BY total;
END;

REVOKE ALL ON FUNCTION sparkimpact.report_fixes_note(jsonb) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_fixes_note(jsonb) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_fixes_note(jsonb) IS
    'Part of report(): how to read the list of fixes, and what it leaves out; NULL if it is empty.';
