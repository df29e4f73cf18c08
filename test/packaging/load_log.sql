-- Prints the installed version, and whether a log sent from the client gives a skew finding.
\lo_import test/logs/recorded/pairs/skew_join.before.zstd
SELECT run_id FROM sparkimpact.ingest(:LASTOID::oid) \gset

SELECT extversion,
       EXISTS (SELECT FROM sparkimpact.findings WHERE run_id = :'run_id' AND type ILIKE '%skew%')
FROM pg_extension
WHERE extname = 'sparkimpact';
