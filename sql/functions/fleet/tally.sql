-- requires: types/part_total
CREATE FUNCTION sparkimpact.tally_step(
    bytea, uuid[], double precision[], integer, double precision, double precision, timestamptz, uuid)
RETURNS bytea
LANGUAGE C IMMUTABLE PARALLEL SAFE
AS 'MODULE_PATHNAME', 'sparkimpact_tally_step';

CREATE FUNCTION sparkimpact.tally_combine(bytea, bytea)
RETURNS bytea
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE
AS 'MODULE_PATHNAME', 'sparkimpact_tally_combine';

CREATE FUNCTION sparkimpact.tally_result(bytea)
RETURNS sparkimpact.part_total[]
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE
AS 'MODULE_PATHNAME', 'sparkimpact_tally_result';

CREATE AGGREGATE sparkimpact.tally(
    ids uuid[],
    figures double precision[],
    priced_pairs integer,
    per_core_hour double precision,
    per_gib_hour double precision,
    start_time timestamptz,
    run_id uuid)
(
    SFUNC = sparkimpact.tally_step,
    STYPE = bytea,
    SSPACE = 2048,
    COMBINEFUNC = sparkimpact.tally_combine,
    FINALFUNC = sparkimpact.tally_result,
    PARALLEL = SAFE
);

-- Citus calls the parts of an aggregate with the rights of its user, not of its owner.
REVOKE ALL ON FUNCTION sparkimpact.tally_step, sparkimpact.tally_combine, sparkimpact.tally_result,
    sparkimpact.tally FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.tally_step, sparkimpact.tally_combine, sparkimpact.tally_result,
    sparkimpact.tally TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.tally_step IS 'The transition function of tally().';
COMMENT ON FUNCTION sparkimpact.tally_combine IS 'The combine function of tally().';
COMMENT ON FUNCTION sparkimpact.tally_result IS 'The final function of tally().';
COMMENT ON AGGREGATE sparkimpact.tally(
    uuid[], double precision[], integer, double precision, double precision, timestamptz, uuid) IS
    'Sums rows of figures by id. Each row opens with priced_pairs pairs of core-hours and GiB-hours.';
