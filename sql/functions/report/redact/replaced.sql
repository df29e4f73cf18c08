CREATE FUNCTION sparkimpact.report_replaced(node jsonb, node_key text, replacements jsonb)
RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF jsonb_typeof(node) = 'string' THEN
        RETURN coalesce(replacements #> ARRAY[node_key, node #>> '{}'], node);
    ELSIF NOT node @? 'strict $.** ? (@.type() == "string")' THEN
        RETURN node;
    ELSIF jsonb_typeof(node) = 'array' THEN
        RETURN (SELECT jsonb_agg(sparkimpact.report_replaced(e.value, node_key, replacements)
                                 ORDER BY e.ordinality)
                FROM jsonb_array_elements(node) WITH ORDINALITY AS e);
    END IF;
    RETURN node || (
        SELECT coalesce(jsonb_object_agg(m.key, sparkimpact.report_replaced(m.value, m.key, replacements)),
                        '{}')
        FROM jsonb_each(node) AS m
        WHERE jsonb_typeof(m.value) IN ('object', 'array') OR replacements ? m.key);
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.report_replaced(jsonb, text, jsonb) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_replaced(jsonb, text, jsonb) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_replaced(jsonb, text, jsonb) IS
    'Part of report(): a value, found under the key, with the replacements made throughout.';
