CREATE FUNCTION sparkimpact.report_names(document jsonb, known_hosts text[])
RETURNS TABLE (name text, kind text, is_common_word boolean)
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    run jsonb := document -> 'run';
    vocabulary jsonb;
BEGIN
    -- A user called "spark" or a bucket called "data" must not take those words out of the advice.
    SELECT jsonb_object_agg(word, true) INTO vocabulary
    FROM sparkimpact.detectors AS d,
         regexp_split_to_table(lower(concat_ws(' ', d.meaning, d.fires_when, d.estimate, d.what_to_do)
                                     COLLATE "C"), '[^a-z]+') AS word;

    RETURN QUERY
    WITH strings AS MATERIALIZED (
        SELECT * FROM sparkimpact.report_strings(document)
    ), hosts(host) AS (
        SELECT unnest(known_hosts)
        UNION SELECT s.words FROM strings AS s WHERE s.key = 'host'
        UNION SELECT sparkimpact.report_hosts_in(s.masked) FROM strings AS s
        UNION SELECT sparkimpact.report_hosts_in(s.words) FROM strings AS s WHERE s.masked = '[redacted]'
    ), found(precedence, kind, name) AS (
        SELECT 1, 'app', run ->> 'app_id'
        UNION ALL
        -- YARN repeats the numbers of an application in the names of its containers.
        SELECT 1, 'app', prefix || id[1]
        FROM strings AS s,
             regexp_matches(s.masked, '\d{10,}_\d+|local-\d{13}|app-\d+(?:-\d+)?|spark-[0-9a-f]{32}',
                            'g') AS id,
             unnest(ARRAY['', 'application_']) AS prefix
        UNION ALL SELECT 2, 'host', h.host FROM hosts AS h
        UNION ALL SELECT 2, 'host', substring(h.host FROM '^([[:alpha:]][^.]{2,})\.') FROM hosts AS h
        UNION ALL SELECT 3, 'user', run ->> 'spark_user'
        UNION ALL
        SELECT 4, 'other', other.name
        FROM (SELECT run ->> field FROM unnest(ARRAY['app_name', 'job', 'context_id', 'source']) AS field
              UNION SELECT l.value FROM jsonb_each_text(run -> 'labels') AS l
              UNION SELECT s.masked FROM strings AS s WHERE s.key = 'removed_reason') AS other(name)
        WHERE other.name ~ '[^\d.]' AND length(other.name) > 2
    )
    SELECT DISTINCT ON (folded) folded, f.kind, vocabulary ? folded OR folded ~ '^(\d+|.)$'
    FROM found AS f, lower(f.name COLLATE "C") AS folded
    WHERE folded <> ''
    ORDER BY folded, f.precedence;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.report_names(jsonb, text[]) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_names(jsonb, text[]) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_names(jsonb, text[]) IS
    'Part of report(): the identifiers in a document, in lower case, each with its kind.';
