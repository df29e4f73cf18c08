CREATE FUNCTION sparkimpact.report_amount(amount double precision, unit text)
RETURNS text
LANGUAGE plpgsql IMMUTABLE STRICT
SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    n numeric := amount;
    power integer;
BEGIN
    CASE unit
    WHEN 'ms' THEN
        RETURN CASE WHEN abs(n) < 999.5 THEN round(n) || ' ms'
                    WHEN abs(n) < 120000 THEN round(n / 1000, 1) || ' s'
                    WHEN abs(n) < 7200000 THEN round(n / 60000, 1) || ' min'
                    ELSE to_char(n / 3600000, 'FM999,999,999,999,990.0') || ' h' END;
    WHEN 'bytes' THEN
        power := least(floor(log(1024, greatest(n, 1))), 5);
        RETURN round(n / 1024::numeric ^ power, least(power, 1))
               || (ARRAY[' B', ' KiB', ' MiB', ' GiB', ' TiB', ' PiB'])[power + 1];
    WHEN 'pct' THEN
        RETURN trim_scale(round(n, CASE WHEN n < 1 THEN 1 ELSE 0 END)) || '%';
    WHEN 'coreMs' THEN
        RETURN sparkimpact.report_amount(amount, 'ms') || ' of core time';
    WHEN 'coreHours' THEN
        RETURN sparkimpact.report_amount(amount * 3600000, 'coreMs');
    WHEN 'mbSeconds' THEN
        RETURN sparkimpact.report_amount(amount / 1024 / 3600, '') || ' GiB-hours';
    ELSE
        -- Two decimals, or as many as it takes to show two digits of a small figure.
        RETURN CASE WHEN n = round(n) OR abs(n) >= 1000
                        THEN to_char(n, 'FM999,999,999,999,999,999,990')
                    ELSE trim_scale(round(n, greatest(2, 1 - floor(log(abs(n)))::integer)))::text END;
    END CASE;
END
$$;

REVOKE ALL ON FUNCTION sparkimpact.report_amount(double precision, text) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_amount(double precision, text) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_amount(double precision, text) IS
    'Part of report(): a figure in ms, bytes, pct, coreMs, coreHours, mbSeconds or no unit, rounded for people.';
