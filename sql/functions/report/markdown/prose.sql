-- requires: functions/report/markdown/code

-- Backslashes do not stop trackers from making links, mentions and emoji. A code span does, so
-- each word that is more than letters and plain punctuation becomes one.
CREATE FUNCTION sparkimpact.report_markdown_prose(words text)
RETURNS text
LANGUAGE sql STABLE STRICT
BEGIN ATOMIC
    SELECT string_agg(
        CASE WHEN bare ~ '[][\\`*_<>|~&#!$@:{}]|[[:alnum:]]\.[[:alpha:]]|^www\.'
                 THEN sparkimpact.report_markdown_code(bare) || substr(w.word, length(bare) + 1)
             WHEN w.place = 1 AND w.word ~ '^([-+=]|\d+[.)]$)'
                 THEN sparkimpact.report_markdown_code(w.word)
             ELSE w.word END, ' ' ORDER BY w.place)
    FROM string_to_table(sparkimpact.report_one_line(words), ' ') WITH ORDINALITY AS w(word, place),
         rtrim(w.word, '.,;:)') AS bare;
END;

REVOKE ALL ON FUNCTION sparkimpact.report_markdown_prose(text) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_markdown_prose(text) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_markdown_prose(text) IS
    'Part of report(): sentences that may quote a log, as one line of Markdown.';
