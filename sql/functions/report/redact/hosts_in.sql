CREATE FUNCTION sparkimpact.report_hosts_in(words text)
RETURNS SETOF text
LANGUAGE sql IMMUTABLE STRICT
BEGIN ATOMIC
    SELECT btrim(regexp_replace(address, ':\d*$', ''), '[].:')
    FROM regexp_matches(words, '://(?:[^/@\s]*@)?((?:\[[\w:.]+\]|[\w.:,-])+)', 'g') AS url,
         string_to_table(url[1], ',') AS address
    UNION ALL
    SELECT found[1]
    FROM regexp_matches(words, '(?xi)
          (?<!\d) \d{1,3} (?:\.\d{1,3}){3} (?!\d)
        | (?:ip|ec2) (?:-\d{1,3}){4} (?:\.[\w-]+)*
        | (?<=@) [\w-]+ (?: (?:\.[\w-]+)+ | (?=:\d) )
        | host-\d+', 'g') AS found
    UNION ALL
    -- A name with a port, unless it is a source file with a line number.
    SELECT found[1]
    FROM regexp_matches(words, '([\w-]+(?:\.[\w-]+)+):\d{2,5}', 'g') AS found
    WHERE found[1] !~* '\.(scala|sc|java|kt|py|ipynb|r|sql|clj|groovy|cs)$';
END;

REVOKE ALL ON FUNCTION sparkimpact.report_hosts_in(text) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_hosts_in(text) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_hosts_in(text) IS
    'Part of report(): what can be told to be a host or bucket by its form alone.';
