-- requires: functions/report/redact/masked

-- Only the keys that hold sparkimpact's own words are listed, so that a new one is redacted.
CREATE FUNCTION sparkimpact.report_strings(document jsonb)
RETURNS TABLE (key text, words text, masked text)
LANGUAGE sql IMMUTABLE
BEGIN ATOMIC
    WITH strings AS (
        SELECT DISTINCT member.key, string #>> '{}' AS words,
               member.key IN ('message', 'loss_reason')
                   OR member.key = 'value_text' AND object ->> 'type' = 'stageFailed' AS is_failure
        FROM jsonb_path_query(document, 'strict $.** ? (@.type() == "object")') AS object,
             jsonb_each(object) AS member,
             jsonb_path_query(member.value, 'lax $[*] ? (@.type() == "string")') AS string
        WHERE jsonb_typeof(member.value) IN ('string', 'array')
          AND member.key NOT IN (
              'type', 'rule', 'title', 'severity', 'confidence', 'metric', 'basis',
              'estimate_method', 'raw_waste_unit', 'validation_required', 'finding_key', 'kind',
              'key', 'direction', 'status', 'headline', 'detail', 'explanation', 'caveats', 'label',
              'spark_version', 'start_time', 'end_time', 'close_time')
    )
    SELECT s.key, s.words,
           CASE WHEN s.is_failure THEN '[redacted]' ELSE sparkimpact.report_masked(s.key, s.words) END
    FROM strings AS s;
END;

REVOKE ALL ON FUNCTION sparkimpact.report_strings(jsonb) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_strings(jsonb) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_strings(jsonb) IS
    'Part of report(): each distinct string of a document that may come from a log, with its key, as it is and masked.';
