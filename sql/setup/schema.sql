-- requires: setup/roles

-- CREATE EXTENSION adopts a schema that already exists. Its owner could replace our objects, or
-- add overloads that a superuser would then call.
DO $$
DECLARE
    schema_owner pg_catalog.name;
BEGIN
    SELECT r.rolname INTO schema_owner
    FROM pg_catalog.pg_namespace AS n
    JOIN pg_catalog.pg_roles AS r ON r.oid = n.nspowner
    WHERE n.nspname = 'sparkimpact' AND NOT r.rolsuper;

    IF FOUND THEN
        RAISE EXCEPTION 'schema "sparkimpact" is owned by "%", who is not a superuser', schema_owner
            USING ERRCODE = 'insufficient_privilege',
                  HINT = 'Drop or rename the schema, and let CREATE EXTENSION create it.';
    END IF;
END
$$;

COMMENT ON SCHEMA sparkimpact IS 'What to fix in Spark jobs and what it saves, from their event logs.';

GRANT USAGE ON SCHEMA sparkimpact TO sparkimpact_reader;
