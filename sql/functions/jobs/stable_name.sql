CREATE FUNCTION sparkimpact.stable_name(name text)
RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    -- Marks the place of what was taken out, until the separators around it have been tidied.
    gap CONSTANT text := chr(1);
    year CONSTANT text := '(?:19|20)[0-9]{2}';
    month CONSTANT text := '(?:0[1-9]|1[0-2])';
    day CONSTANT text := '(?:0[1-9]|[12][0-9]|3[01])';
    clock CONSTANT text := '(?:[-_T :/](?:[01][0-9]|2[0-3])(?:[-_:.]?[0-5][0-9]){0,2}'
                           '(?:[.,][0-9]{3,9})?(?:Z| UTC|[+-][0-9]{2}:?[0-9]{2})?)?';
    rest text COLLATE "C" := left(name, 500);
    changing text;
BEGIN
    IF rest !~ '[0-9]' THEN
        RETURN btrim(rest);
    END IF;

    -- Short numbers stay, since q72, s3 and v2 tell jobs apart.
    FOREACH changing IN ARRAY ARRAY[
        '[0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}',
        '(?<![a-z0-9])(?:(?:application|attempt|container)(?:_e?[0-9]+){2,}|jr_[0-9a-f]{16,})',
        -- Hashes, but for words that happen to be spelt with a to f, such as "feed2024".
        '(?<![a-z0-9])(?=[0-9]*[a-f])(?=[a-f]*[0-9]+[a-f]|[0-9a-f]{12})[0-9a-f]{7,}(?![a-z0-9])',
        '(?<![0-9])(?:' || year || '[-_/.]' || month || '[-_/.]' || day
            || '|' || year || month || day
            || '|' || year || '[-/][0-9]{1,2}[-/][0-9]{1,2}'
            || '|' || day || '[-_/.]' || day || '[-_/.]' || year || ')' || clock || '(?![0-9])',
        '(?<![a-z])(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?:[0-9]{1,2}[- ]?)?'
            '(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?'
            '|sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)'
            '(?:[- ][0-9]{1,2},?(?: [0-9:]{8}(?: [a-z]{3,4})?)?)?[-_ ]?' || year || clock
            || '(?![0-9])',
        '(?<![0-9])(?:' || year || '[-_/](?:' || month || '|w[0-5][0-9])'
            || '|[0-2][0-9](?::[0-5][0-9]){1,2})(?![0-9])',
        '[0-9]{6,}(?:\.[0-9]+)?',
        '(?<=(?<![a-z])(?:run|attempt|try|retry|hr|hour))[-_ #=]+[0-9]+(?![a-z0-9])']
    LOOP
        rest := regexp_replace(rest, changing, gap, 'gi');
    END LOOP;

    -- Empty brackets go; so do the separators at either end, and those before any other gap.
    rest := regexp_replace(rest, '[[({]\x01[-_ .:/\x01]*[])}]', gap, 'g');
    rest := regexp_replace(
        rest, '^[-_ .:/#@,]*\x01[-_ .:/=#@,\x01]*|[-_ .:/=#@,\x01]*\x01[-_ .:/]*$', '', 'g');
    rest := regexp_replace(rest, '[-_ .:/=#@,\x01]*\x01', '', 'g');
    RETURN btrim(rest);
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.stable_name FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.stable_name TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.stable_name IS
    'A name without the dates, times, UUIDs, hashes and long numbers that change from run to run.';
