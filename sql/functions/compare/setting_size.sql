CREATE FUNCTION sparkimpact.setting_size(key text, value text)
RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (SELECT part[1]::double precision
               * 1024 ^ CASE WHEN part[2] <> ''
                   THEN pg_catalog.strpos('bkmgt', pg_catalog.left(part[2], 1)) - 1
                             WHEN key ~ '\.memory(Overhead)?$' THEN 2 -- these are in MiB
                             ELSE 0 END
        FROM pg_catalog.regexp_match(pg_catalog.lower(value),
                                     '^\s*(-?\d{1,18}(?:\.\d{1,18})?)([kmgt]?b?)\s*$') AS part);

REVOKE ALL ON FUNCTION sparkimpact.setting_size FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.setting_size TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.setting_size IS
    'The value of a setting as a number, where k, m, g and t stand for binary multiples; NULL if it is no number.';
