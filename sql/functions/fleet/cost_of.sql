-- requires: tables/prices
CREATE FUNCTION sparkimpact.cost_of(
    prices sparkimpact.prices[],
    labels jsonb,
    start_time timestamptz,
    core_hours double precision,
    gib_hours double precision)
RETURNS double precision
LANGUAGE C IMMUTABLE PARALLEL SAFE
AS 'MODULE_PATHNAME', 'sparkimpact_cost_of';

REVOKE ALL ON FUNCTION sparkimpact.cost_of FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.cost_of TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.cost_of IS
    'What so much capacity costs a run with those labels and that start; NULL if no price fits.';
