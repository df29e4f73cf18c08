CREATE FUNCTION sparkimpact.is_lower_bound(
    coverage_pct double precision, cost_coverage_pct double precision DEFAULT 0)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coverage_pct < 60 OR cost_coverage_pct > 0 AND cost_coverage_pct < 60;

REVOKE ALL ON FUNCTION sparkimpact.is_lower_bound FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.is_lower_bound TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.is_lower_bound IS
    'Whether too few runs had a figure for its total to be taken as whole. Having no price at all does not count.';
