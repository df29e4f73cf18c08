-- requires: tables/prices types/part_total
CREATE FUNCTION sparkimpact.tally_step(
    internal, uuid[], double precision[], integer, sparkimpact.prices[], jsonb, timestamptz, uuid)
RETURNS internal
LANGUAGE C IMMUTABLE PARALLEL SAFE
AS 'MODULE_PATHNAME', 'sparkimpact_tally_step';

CREATE FUNCTION sparkimpact.tally_result(internal)
RETURNS sparkimpact.part_total[]
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE
AS 'MODULE_PATHNAME', 'sparkimpact_tally_result';

CREATE AGGREGATE sparkimpact.tally(
    ids uuid[],
    figures double precision[],
    priced_pairs integer,
    prices sparkimpact.prices[],
    labels jsonb,
    start_time timestamptz,
    run_id uuid)
(
    SFUNC = sparkimpact.tally_step,
    STYPE = internal,
    SSPACE = 2048,
    FINALFUNC = sparkimpact.tally_result,
    PARALLEL = SAFE
);

REVOKE ALL ON FUNCTION sparkimpact.tally_step, sparkimpact.tally_result, sparkimpact.tally
FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.tally TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.tally_step IS 'The transition function of tally().';
COMMENT ON FUNCTION sparkimpact.tally_result IS 'The final function of tally().';
COMMENT ON AGGREGATE sparkimpact.tally(
    uuid[], double precision[], integer, sparkimpact.prices[], jsonb, timestamptz, uuid) IS
    'Sums rows of figures by id. Each row opens with priced_pairs pairs of core-hours and GiB-hours.';
