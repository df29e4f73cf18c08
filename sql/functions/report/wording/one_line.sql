CREATE FUNCTION sparkimpact.report_one_line(words text)
RETURNS text
LANGUAGE sql STABLE
RETURN btrim(regexp_replace(words,
    CASE getdatabaseencoding()
        WHEN 'UTF8' THEN '[\u0001-\u0020\u007F-\u009F\u061C\u200B\u200E\u200F\u2028-\u202E\u2066-\u2069\uFEFF]+'
        ELSE '[\u0001-\u0020\u007F]+'
    END, ' ', 'g'));

REVOKE ALL ON FUNCTION sparkimpact.report_one_line(text) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_one_line(text) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_one_line(text) IS
    'Part of report(): text with a space for each run of line breaks, control characters and changes of direction.';
