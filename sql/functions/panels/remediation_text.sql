CREATE FUNCTION sparkimpact.remediation_text(remediation jsonb)
RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
BEGIN ATOMIC
    SELECT string_agg(
        coalesce(step ->> 'hint',
                 initcap(step ->> 'direction') || ' ' || (step ->> 'key')
                     || coalesce(' to ' || (step ->> 'suggested'), '') || '.'),
        ' ' ORDER BY place)
    FROM jsonb_array_elements(remediation) WITH ORDINALITY AS steps (step, place);
END;

REVOKE ALL ON FUNCTION sparkimpact.remediation_text FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.remediation_text TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.remediation_text IS
    'The steps of a finding''s remediation, a sentence each; NULL if there are none.';
