CREATE FUNCTION sparkimpact.report_limits(document jsonb)
RETURNS TABLE (heading text, words text, finding jsonb)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH notes AS (
        SELECT f AS finding, f ->> 'type' AS type, f ->> 'advice' AS advice
        FROM jsonb_path_query(document, '$.findings[*] ? (@.actionable == false)') AS f
    ), checks AS (
        SELECT * FROM jsonb_to_recordset(document -> 'checks_not_run')
            AS c(type text, title text, explanation text)
    )
    -- A finding that says what to turn on explains its check better than the bare reason does.
    SELECT 'Checks that could not run', c.title || ': ' || n.advice, n.finding
    FROM checks AS c JOIN notes AS n USING (type)
    UNION ALL
    SELECT 'Checks that could not run',
           c.explanation || '. Not checked: ' || string_agg(c.title, '; ') || '.', NULL
    FROM checks AS c
    WHERE c.type NOT IN (SELECT type FROM notes)
    GROUP BY c.explanation
    UNION ALL
    SELECT 'Caveats', n.advice, n.finding FROM notes AS n WHERE n.type NOT IN (SELECT type FROM checks)
    UNION ALL
    SELECT 'Caveats', caveat, NULL FROM jsonb_array_elements_text(document -> 'caveats') AS caveat
    UNION ALL
    SELECT 'Caveats', 'Identifiers and failure messages are redacted. Table, column and file names '
                      'and SQL text are not.', NULL
    WHERE document -> 'redacted' = 'true';
END;

REVOKE ALL ON FUNCTION sparkimpact.report_limits(jsonb) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_limits(jsonb) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_limits(jsonb) IS
    'Part of report(): the checks that could not run and the state of the log, as sentences under two headings.';
