-- requires: functions/load/is_up_to_date functions/site_thresholds
CREATE FUNCTION sparkimpact.begin_log(
    id uuid, size bigint, modified timestamptz, version integer, given_labels jsonb)
RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    overrides CONSTANT jsonb := sparkimpact.site_thresholds();
    known sparkimpact.ingest_log;
BEGIN
    SELECT * INTO known FROM sparkimpact.ingest_log AS l WHERE l.path_id = id;
    IF sparkimpact.is_up_to_date(known, size, modified, version, given_labels, overrides) THEN
        RETURN NULL;
    END IF;
    RETURN overrides;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.begin_log FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.begin_log TO sparkimpact_loader;

COMMENT ON FUNCTION sparkimpact.begin_log IS
    'Internal: the thresholds to analyse a log with, or NULL if it has been dealt with meanwhile.';
