-- requires: tables/run_facts functions/compare/find_shifts
CREATE FUNCTION sparkimpact.job_shifts(job text, of_fixes boolean)
RETURNS sparkimpact.shift[]
LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    depth integer := 60;
    shifts sparkimpact.shift[];
    runs bigint;
    span interval;
BEGIN
    FOR attempt IN 1 .. 2 LOOP
        SELECT sparkimpact.find_shifts(of_fixes, r.run_id, r.start_time, r.duration_ms, r.core_hours,
                                       r.input_bytes, r.fix_marks),
               count(*), max(r.start_time) - min(r.start_time)
        INTO shifts, runs, span
        FROM (SELECT f.run_id, f.start_time, f.duration_ms, f.core_hours, f.input_bytes, f.fix_marks
              FROM sparkimpact.run_facts AS f
              WHERE f.job = job_shifts.job AND f.succeeded
              ORDER BY f.start_time DESC
              LIMIT depth) AS r;

        -- It takes some weeks to tell a regression from a Monday.
        EXIT WHEN runs < depth OR span >= interval '28 days';
        depth := least(1000, depth * 35 / greatest(1, extract(epoch FROM span) / 86400));
    END LOOP;
    RETURN shifts;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.job_shifts FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.job_shifts TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.job_shifts IS
    'find_shifts() over the last 60 successful runs of a job, or about five weeks of a frequent one, up to 1,000 runs.';
