-- The lists of columns in C against the SQL types and tables that they fill.
SELECT plan(4);

CREATE FUNCTION listed_columns(OUT row_type text, OUT column_name text) RETURNS SETOF record
LANGUAGE C AS '$libdir/sparkimpact', 'sparkimpact_listed_columns';

CREATE VIEW declared AS
SELECT c.relname::text AS row_type, a.attname::text AS column_name,
       col_description(c.oid, a.attnum) AS comment
FROM pg_class AS c
JOIN pg_attribute AS a ON a.attrelid = c.oid AND a.attnum > 0
WHERE c.relnamespace = 'sparkimpact'::regnamespace AND c.relkind IN ('r', 'c', 'v');

SELECT is_empty(
    'SELECT * FROM listed_columns() EXCEPT ALL SELECT row_type, column_name FROM declared',
    'every listed column is declared, and listed once');

-- A table may have more, which SQL fills.
SELECT is_empty($$
    SELECT t.list, d.column_name
    FROM (VALUES ('run_summary', 'runs'), ('stage_summary', 'stages'), ('query_summary', 'queries'),
                 ('finding', 'findings'), ('task_attempt', 'task_attempt'),
                 ('executor_summary', 'executor_summary'), ('prediction', 'prediction'),
                 ('detector', 'detector')) AS t (row_type, list)
    JOIN declared AS d USING (row_type)
    EXCEPT
    SELECT * FROM listed_columns()$$,
    'every column of a type is listed');

SELECT is_empty('SELECT * FROM declared WHERE comment IS NULL', 'every column has a comment');

ALTER TYPE sparkimpact.executor_summary DROP ATTRIBUTE host, ADD ATTRIBUTE added_later text;
SELECT results_eq(
    format('SELECT executor_id, cores, added_later FROM sparkimpact.log_executors(%L)',
           :'logs' || '/recorded/pairs/skew_join.before.zstd'),
    $$VALUES ('driver', 8, NULL)$$,
    'the library serves a type with fewer or more columns');

SELECT * FROM finish();
