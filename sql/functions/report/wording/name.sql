CREATE FUNCTION sparkimpact.report_name(document jsonb)
RETURNS text
LANGUAGE sql IMMUTABLE
RETURN left(coalesce(nullif(btrim(document #>> '{run,job}'), ''),
                     nullif(btrim(document #>> '{run,app_name}'), ''),
                     document #>> '{run,app_id}', 'Unnamed application'), 300);

REVOKE ALL ON FUNCTION sparkimpact.report_name(jsonb) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_name(jsonb) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_name(jsonb) IS
    'Part of report(): what to call the run.';
