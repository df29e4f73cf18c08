CREATE FUNCTION sparkimpact.site_thresholds()
RETURNS jsonb
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN (SELECT coalesce(jsonb_object_agg(d.type, d.overrides), '{}')
            FROM (SELECT t.type, jsonb_object_agg(t.threshold, t.value::jsonb) AS overrides
                  FROM sparkimpact.thresholds AS t
                  GROUP BY t.type) AS d);
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.site_thresholds() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.site_thresholds() TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.site_thresholds() IS
    'The table thresholds in the form that diagnose() takes.';
