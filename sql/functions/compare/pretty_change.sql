-- requires: functions/compare/pretty
CREATE FUNCTION sparkimpact.pretty_change(before double precision, after double precision, unit text)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN sparkimpact.pretty(before, unit) || ' to ' || sparkimpact.pretty(after, unit);

REVOKE ALL ON FUNCTION sparkimpact.pretty_change FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.pretty_change TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.pretty_change IS
    'Two figures as people read them, such as "1.2 s to 3.4 s".';
