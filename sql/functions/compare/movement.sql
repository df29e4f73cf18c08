-- requires: functions/compare/change_pct
CREATE FUNCTION sparkimpact.movement(before double precision, after double precision)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN pg_catalog.abs(sparkimpact.change_pct(before, after)) < 5 THEN 'same'
            WHEN after > before THEN 'higher'
            WHEN after < before THEN 'lower' END;

REVOKE ALL ON FUNCTION sparkimpact.movement FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.movement TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.movement IS
    'higher, lower, or same within the 5% that reruns of one job commonly differ by; NULL if a figure is unknown.';
