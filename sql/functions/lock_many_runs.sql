-- requires: tables/runs

-- A deadlock takes two transactions that each hold one run and wait for another. So those that may
-- lock several, in an order that nobody knows beforehand, take turns. Those that lock one need not.
CREATE FUNCTION sparkimpact.lock_many_runs()
RETURNS void
LANGUAGE sql
RETURN pg_catalog.pg_advisory_xact_lock('sparkimpact.runs'::regclass::integer, 0);

REVOKE ALL ON FUNCTION sparkimpact.lock_many_runs FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.lock_many_runs TO sparkimpact_loader;

COMMENT ON FUNCTION sparkimpact.lock_many_runs IS
    'Waits until no other transaction that has called it is open. For transactions that ingest several logs.';
