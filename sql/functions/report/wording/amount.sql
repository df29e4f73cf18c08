CREATE FUNCTION sparkimpact.report_amount(amount double precision, unit text)
RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    n numeric := amount::numeric;
BEGIN
    RETURN CASE
        WHEN unit IN ('ms', 'bytes') THEN sparkimpact.pretty(amount, unit)
        WHEN unit = 'pct' THEN trim_scale(round(n, CASE WHEN n < 1 THEN 1 ELSE 0 END)) || '%'
        WHEN unit = 'coreMs' THEN sparkimpact.pretty(amount, 'ms') || ' of core time'
        WHEN unit = 'coreHours' THEN sparkimpact.report_amount(amount * 3600000, 'coreMs')
        WHEN unit = 'mbSeconds' THEN sparkimpact.pretty(amount / 1024 / 3600, 'GiB-hours')
        WHEN n = round(n) OR abs(n) >= 1000 THEN to_char(n, 'FM999,999,999,999,999,999,990')
        -- Two decimals, or as many as it takes to show two digits of a small figure.
        ELSE trim_scale(round(n, greatest(2, 1 - floor(log(abs(n)))::integer)))::text
    END;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.report_amount(double precision, text) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_amount(double precision, text) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_amount(double precision, text) IS
    'Part of report(): a figure in ms, bytes, pct, coreMs, coreHours, mbSeconds or no unit, rounded for people.';
