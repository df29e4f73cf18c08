-- requires: types/compare/shift functions/compare/stage_changes
-- requires: functions/compare/stage_change_text
CREATE FUNCTION sparkimpact.shift_stages(shift sparkimpact.shift)
RETURNS text
LANGUAGE plpgsql STABLE COST 10000
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    RETURN (
        SELECT string_agg(concat_ws(', ', s.name || ' +' || sparkimpact.pretty(s.delta_ms, 'ms'),
                                    s.detail), '; ')
        FROM (SELECT (c.after).label || CASE c.match WHEN 'added' THEN ', new,'
                                                     WHEN 'replanned' THEN ', replanned,' ELSE '' END,
                     c.delta_ms, sparkimpact.stage_change_text(c.before, c.after)
              FROM sparkimpact.stage_changes(shift.example_before, shift.example_after) AS c
              WHERE c.delta_ms >= greatest(shift.after_ms - shift.before_ms, shift.before_ms / 5) / 10
              LIMIT 3) AS s (name, delta_ms, detail));
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.shift_stages FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.shift_stages TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.shift_stages IS
    'The stages that account for a regression: up to three that each make a tenth of it.';
