CREATE FUNCTION sparkimpact.report_masked(key text, words text)
RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF key = 'dominant_error' THEN
        words := regexp_replace(words, ': .*', ': [redacted]');
    ELSIF key = 'stack_excerpt' THEN
        words := regexp_replace(words, '^(?!\s*at \S+\([\w .:]*\)$).+$', '[redacted]', 'gn');
    END IF;

    -- Stored text is already cut, and the start of a name is recognised by no pattern.
    words := regexp_replace(words, '[^]\s/"(]+\.\.\.', '[redacted]...', 'g');
    words := regexp_replace(words, '(?<=://)[^/@\s]+@|[\w.+-]+@(?=[\w-]+\.[[:alpha:]])',
                            'redacted-user@', 'g');
    words := regexp_replace(words, '([/\\](?:user|home|Users)[/\\])[^][/\\\s"'',;)]+',
                            '\1redacted-user', 'g');
    RETURN regexp_replace(words, '(user(?:\.?name)?=)(?:"[^"]*"|''[^'']*''|[^][\s"'',;&)]+)',
                          '\1redacted-user', 'gi');
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.report_masked(text, text) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_masked(text, text) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_masked(text, text) IS
    'Part of report(): a string of the document without quoted messages, user names and cut words.';
