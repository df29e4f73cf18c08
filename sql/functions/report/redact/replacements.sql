CREATE FUNCTION sparkimpact.report_replacements(document jsonb, known_hosts text[])
RETURNS jsonb
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN (
        WITH strings AS MATERIALIZED (
            SELECT row_number() OVER () AS id, s.*, lower(s.masked COLLATE "C") AS folded
            FROM sparkimpact.report_strings(document) AS s
        ), names AS MATERIALIZED (
            SELECT n.name COLLATE "C" AS name, n.kind, n.is_common_word
            FROM sparkimpact.report_names(document, known_hosts) AS n
        ), candidates AS MATERIALIZED (
            -- Trying every name on every string would be quadratic. Names have few lengths.
            SELECT s.id, c.at::integer, substr(s.folded, c.at::integer, shape.length) AS name
            FROM strings AS s
            CROSS JOIN string_to_table(s.folded, NULL) WITH ORDINALITY AS c(letter, at)
            JOIN (SELECT DISTINCT left(n.name, 1), length(n.name) FROM names AS n) AS shape(letter, length)
                USING (letter)
        ), occurrences AS MATERIALIZED (
            SELECT n.*, c.id, c.at, c.at + length(n.name) AS past
            FROM candidates AS c
            JOIN names AS n USING (name)
        ), matches AS (
            SELECT o.id, o.at, o.past, regexp_replace(o.name, '^application_', '') AS name, o.kind,
                   CASE WHEN before ~ '[a-z]$' THEN '_' ELSE '' END AS joint,
                   max(o.past) OVER (PARTITION BY o.id ORDER BY o.at, o.past DESC
                                     ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW) AS taken
            FROM occurrences AS o
            JOIN strings AS s USING (id),
                 right(left(s.folded, o.at - 1), 3) AS before,
                 substr(s.folded, o.past, 2) AS after
            -- A name is not a part of a longer word or number.
            WHERE (right(before, 1) || left(o.name, 1)) !~ '[a-z]{2}|\d{2}'
              AND (right(o.name, 1) || left(after, 1)) !~ '[a-z]{2}|\d{2}'
              AND (NOT o.is_common_word OR s.key IN ('host', 'app_id')
                   OR before ~ '(://|@)$' OR after ~ '^:\d')
        ), pieces AS (
            SELECT m.id, m.at, m.past, lag(m.past, 1, 1) OVER (PARTITION BY m.id ORDER BY m.at) AS since,
                   m.joint || CASE m.kind WHEN 'user' THEN 'redacted-user' WHEN 'other' THEN '[redacted]'
                       ELSE m.kind || '-' || dense_rank() OVER (
                           PARTITION BY m.kind ORDER BY sparkimpact.report_natural_order(m.name), m.name)
                   END AS pseudonym
            FROM matches AS m
            WHERE m.at >= coalesce(m.taken, 1)
        ), redacted AS (
            SELECT s.key, s.words,
                   concat(string_agg(substr(s.masked, p.since, p.at - p.since) || p.pseudonym, '' ORDER BY p.at),
                          substr(s.masked, coalesce(max(p.past), 1))) AS replacement
            FROM strings AS s
            LEFT JOIN pieces AS p USING (id)
            GROUP BY s.key, s.words, s.masked
        )
        SELECT coalesce(jsonb_object_agg(k.key, k.replacements), '{}')
        FROM (SELECT r.key, jsonb_object_agg(r.words, r.replacement) AS replacements
              FROM redacted AS r
              WHERE r.replacement <> r.words
              GROUP BY r.key) AS k);
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.report_replacements(jsonb, text[]) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_replacements(jsonb, text[]) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_replacements(jsonb, text[]) IS
    'Part of report(): an object from key to string to its redacted form, for the strings that change.';
