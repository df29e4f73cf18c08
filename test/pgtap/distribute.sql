-- distribute() where there is no Citus. test/cluster/test_citus.py has the rest.
SELECT plan(2);

CREATE FUNCTION pg_temp.hint_of(command text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    hint text;
BEGIN
    EXECUTE command;
    RETURN NULL;
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    RETURN hint;
END
$$;

SELECT throws_ok('SELECT sparkimpact.distribute()', '55000',
    'extension "citus" is not installed in this database');
SELECT matches(pg_temp.hint_of('SELECT sparkimpact.distribute()'), 'CREATE EXTENSION citus');

SELECT * FROM finish();
