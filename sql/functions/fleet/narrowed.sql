-- A view cannot take arguments, and a filter on the result of a function cannot reach its tables.
-- So each question is written once, as a view, and its function runs the text of that view with
-- run_facts hidden behind a WITH query of the same name.
CREATE FUNCTION sparkimpact.narrowed(VARIADIC views regclass[])
RETURNS text
LANGUAGE sql STABLE STRICT PARALLEL SAFE
SET search_path = pg_catalog, sparkimpact, pg_temp
BEGIN ATOMIC
    SELECT 'WITH run_facts AS NOT MATERIALIZED (
                SELECT * FROM sparkimpact.run_facts AS f
                WHERE ($1 IS NULL OR f.start_time >= $1) AND ($2 IS NULL OR f.start_time < $2)
                  AND ($3 IS NULL OR f.job = $3)), '
           || string_agg(format('%s AS NOT MATERIALIZED (%s)', v, rtrim(pg_get_viewdef(v), ';')),
                         ', ' ORDER BY place)
           || format(' SELECT * FROM %s', views[cardinality(views)])
    FROM unnest(views) WITH ORDINALITY AS given (v, place);
END;

REVOKE ALL ON FUNCTION sparkimpact.narrowed FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.narrowed TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.narrowed IS
    'A query for the last of the views, over the runs from $1 until $2 of job $3. List first the views that it reads.';
