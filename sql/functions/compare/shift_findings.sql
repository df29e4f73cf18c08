-- requires: types/compare/shift functions/compare/finding_changes functions/compare/finding_label
CREATE FUNCTION sparkimpact.shift_findings(shift sparkimpact.shift)
RETURNS text
LANGUAGE plpgsql STABLE COST 10000
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    -- Mostly the findings are the same, which is far quicker to tell than how they differ.
    IF ARRAY(SELECT f.finding_key || f.severity FROM sparkimpact.findings AS f
             WHERE f.run_id = shift.example_after)
       <@ ARRAY(SELECT f.finding_key || f.severity FROM sparkimpact.findings AS f
                WHERE f.run_id = shift.example_before)
    THEN
        RETURN NULL;
    END IF;
    RETURN (
        SELECT string_agg(f.label, '; ')
        FROM (SELECT sparkimpact.finding_label(c.after)
              FROM sparkimpact.finding_changes(shift.example_before, shift.example_after) AS c
              WHERE c.change IN ('introduced', 'escalated')
              LIMIT 5) AS f (label));
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.shift_findings FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.shift_findings TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.shift_findings IS
    'The findings that appeared or grew more severe at a regression.';
