-- Runs before each pgTAP file, in the same psql session: a new database, and an open transaction.
-- :'logs' is the server's path to test/logs; :'shared_logs' to ../shared/logs, or empty.

\set ON_ERROR_STOP on
\pset format unaligned
\pset tuples_only on
\pset pager off

SET client_min_messages = warning;
DROP DATABASE IF EXISTS pgtap WITH (FORCE);
CREATE DATABASE pgtap;
\connect pgtap
CREATE EXTENSION pgtap;
CREATE EXTENSION sparkimpact;

SELECT current_setting('test.logs') AS logs, current_setting('test.shared_logs') AS shared_logs
\gset

BEGIN;
