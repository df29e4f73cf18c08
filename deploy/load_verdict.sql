-- The end of both load scripts. Only an error makes psql exit with another status than 0.

SELECT coalesce(sum(failed), 0) > 0 AS some_failed
FROM sparkimpact.ingest_passes
WHERE pid = pg_backend_pid() AND finished_at >= :'started_at' \gset

\if :some_failed
    DO $$ BEGIN RAISE 'some logs could not be loaded; all others were'; END $$;
\endif
