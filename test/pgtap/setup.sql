-- The roles and the schema that CREATE EXTENSION sets up.
SELECT plan(8);

SELECT is_empty(
    $$SELECT FROM pg_roles WHERE rolname ~ '^sparkimpact_(reader|loader|admin)$' AND rolcanlogin$$,
    'no role can log in');
SELECT ok(pg_has_role('sparkimpact_loader', 'sparkimpact_reader', 'USAGE'), 'a loader is a reader');
SELECT ok(NOT pg_has_role('sparkimpact_reader', 'sparkimpact_loader', 'MEMBER'), 'a reader is no loader');
SELECT ok(pg_has_role('sparkimpact_admin', 'sparkimpact_loader', 'USAGE'), 'an admin is a loader');

DROP EXTENSION sparkimpact;
CREATE ROLE squatter;
ALTER SCHEMA sparkimpact OWNER TO squatter;
SELECT throws_ok('CREATE EXTENSION sparkimpact', '42501',
    'schema "sparkimpact" is owned by "squatter", who is not a superuser');

ALTER SCHEMA sparkimpact OWNER TO CURRENT_USER;
GRANT CREATE ON SCHEMA sparkimpact TO PUBLIC;
SELECT throws_ok('CREATE EXTENSION sparkimpact', '42501',
    'schema "sparkimpact" takes new objects from "public", who is not a superuser');

REVOKE CREATE ON SCHEMA sparkimpact FROM PUBLIC;
CREATE FUNCTION sparkimpact.format(text, name, text) RETURNS text RETURN 'mine';
ALTER FUNCTION sparkimpact.format OWNER TO squatter;
SELECT throws_ok('CREATE EXTENSION sparkimpact', '42501',
    'schema "sparkimpact" holds objects of "squatter", who is not a superuser');

DROP FUNCTION sparkimpact.format;
SELECT lives_ok('CREATE EXTENSION sparkimpact', 'it installs again over its own roles and schema');

SELECT * FROM finish();
