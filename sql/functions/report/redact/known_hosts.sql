CREATE FUNCTION sparkimpact.report_known_hosts(wanted uuid)
RETURNS text[]
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    properties CONSTANT jsonb := coalesce((sparkimpact.run_settings(wanted)).submitted, '{}')
                                 || (sparkimpact.stored_run(wanted)).job_properties;
    tail_hosts text[];
BEGIN
    SELECT array_agg(DISTINCT s.tail_attribution ->> 'host') INTO tail_hosts
    FROM sparkimpact.stages AS s
    WHERE s.run_id = wanted;

    RETURN tail_hosts || ARRAY(
        SELECT p.value FROM jsonb_each_text(properties) AS p WHERE p.key ~* '(^|\.)host(name)?$'
        UNION
        SELECT substring(address FROM '^\s*([\w.-]*[[:alpha:]][\w.-]*):\d+\s*$')
        FROM jsonb_each_text(properties) AS p, string_to_table(p.value, ',') AS address
        UNION
        SELECT sparkimpact.report_hosts_in(p.value) FROM jsonb_each_text(properties) AS p);
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.report_known_hosts(uuid) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_known_hosts(uuid) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_known_hosts(uuid) IS
    'Part of report(): the hosts that the stored rows of a run name outside its document.';
