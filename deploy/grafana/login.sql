-- Creates the role that Grafana logs in as, or sets its password again. Run it with psql as a
-- superuser, with the password in the environment variable SPARKIMPACT_GRAFANA_PASSWORD.
\set ON_ERROR_STOP on
\set password ''
\getenv password SPARKIMPACT_GRAFANA_PASSWORD

SELECT :'password' = '' AS no_password,
       pg_catalog.to_regrole('sparkimpact_grafana') IS NULL AS no_role \gset

\if :no_password
    DO $$ BEGIN RAISE EXCEPTION 'SPARKIMPACT_GRAFANA_PASSWORD is not set'; END $$;
\endif

BEGIN;
\if :no_role
    CREATE ROLE sparkimpact_grafana;
\endif
GRANT sparkimpact_reader TO sparkimpact_grafana;
ALTER ROLE sparkimpact_grafana LOGIN CONNECTION LIMIT 20 PASSWORD :'password';
ALTER ROLE sparkimpact_grafana SET statement_timeout = '30s';
ALTER ROLE sparkimpact_grafana SET default_transaction_read_only = on;
-- Compiling a panel's query takes longer than running it.
ALTER ROLE sparkimpact_grafana SET jit = off;
COMMIT;
