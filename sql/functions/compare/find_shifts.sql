-- requires: types/compare/shift
CREATE FUNCTION sparkimpact.shifts_add_run(
    internal, boolean, uuid, timestamptz, double precision, double precision, double precision, integer[])
RETURNS internal
LANGUAGE C IMMUTABLE PARALLEL SAFE
AS 'MODULE_PATHNAME', 'sparkimpact_shifts_add_run';

CREATE FUNCTION sparkimpact.shifts_final(internal)
RETURNS sparkimpact.shift[]
LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE
AS 'MODULE_PATHNAME', 'sparkimpact_shifts_final';

CREATE AGGREGATE sparkimpact.find_shifts(
    of_fixes boolean, run_id uuid, start_time timestamptz, duration_ms double precision,
    core_hours double precision, input_bytes double precision, fix_marks integer[])
(SFUNC = sparkimpact.shifts_add_run, STYPE = internal, FINALFUNC = sparkimpact.shifts_final,
 PARALLEL = SAFE);

REVOKE ALL ON FUNCTION sparkimpact.shifts_add_run, sparkimpact.shifts_final, sparkimpact.find_shifts
    FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.find_shifts TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.shifts_add_run IS 'The transition function of find_shifts().';
COMMENT ON FUNCTION sparkimpact.shifts_final IS 'The final function of find_shifts().';
COMMENT ON FUNCTION sparkimpact.find_shifts IS
    'Over the runs of one job, in any order: its fixes, or else the regression that it is in. NULL if none.';
