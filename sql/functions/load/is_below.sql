CREATE FUNCTION sparkimpact.is_below(path text, directory text)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN path = directory OR pg_catalog.starts_with(path, pg_catalog.rtrim(directory, '/') || '/');

REVOKE ALL ON FUNCTION sparkimpact.is_below FROM PUBLIC;

COMMENT ON FUNCTION sparkimpact.is_below IS 'Internal: whether a path is a directory or lies in it.';
