CREATE FUNCTION sparkimpact.require_choice(what text, given text, choices text[])
RETURNS void
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF (given = ANY (choices)) IS NOT TRUE THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('unknown %s "%s"', what, coalesce(given, 'null')),
            HINT = format('Use one of: %s.', array_to_string(choices, ', '));
    END IF;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.require_choice FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.require_choice TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.require_choice IS
    'Raises an error that lists the choices, unless the given text is one of them.';
