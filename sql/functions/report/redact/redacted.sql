CREATE FUNCTION sparkimpact.report_redacted(document jsonb, known_hosts text[])
RETURNS jsonb
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    redacted jsonb := sparkimpact.report_replaced(
        document, NULL, sparkimpact.report_replacements(document, known_hosts));
    app text := coalesce(redacted #>> '{run,app_id}', '[redacted]');
BEGIN
    RETURN redacted || jsonb_build_object('redacted', true, 'run', redacted -> 'run' || jsonb_build_object(
        'app_name', app,
        'job', app,
        'spark_user', 'redacted-user',
        'labels', '{}'::jsonb,
        'source', NULL,
        'context_id', NULL,
        -- A digest of the application id, which is easily guessed from the start time.
        'run_id', NULL));
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.report_redacted(jsonb, text[]) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_redacted(jsonb, text[]) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_redacted(jsonb, text[]) IS
    'Part of report(): the document without identifiers and failure text. Applied twice, it changes nothing more.';
