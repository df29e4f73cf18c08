-- The roles and the schema that CREATE EXTENSION sets up.
SELECT plan(7);

SELECT is_empty(
    $$SELECT FROM pg_roles WHERE rolname IN ('sparkimpact_reader', 'sparkimpact_loader') AND rolcanlogin$$,
    'neither role can log in');
SELECT ok(pg_has_role('sparkimpact_loader', 'sparkimpact_reader', 'USAGE'), 'a loader is a reader');
SELECT ok(NOT pg_has_role('sparkimpact_reader', 'sparkimpact_loader', 'MEMBER'), 'a reader is no loader');
SELECT schema_privs_are('sparkimpact', 'sparkimpact_loader', ARRAY['USAGE']);
SELECT ok(NOT has_schema_privilege('public', 'sparkimpact', 'USAGE'), 'PUBLIC cannot use the schema');

DROP EXTENSION sparkimpact;
CREATE ROLE squatter;
ALTER SCHEMA sparkimpact OWNER TO squatter;
SELECT throws_ok('CREATE EXTENSION sparkimpact', '42501',
    'schema "sparkimpact" is owned by "squatter", who is not a superuser');

ALTER SCHEMA sparkimpact OWNER TO CURRENT_USER;
SELECT lives_ok('CREATE EXTENSION sparkimpact', 'it installs again over its own roles and schema');

SELECT * FROM finish();
