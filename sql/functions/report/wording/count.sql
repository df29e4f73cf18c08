-- requires: functions/report/wording/amount
CREATE FUNCTION sparkimpact.report_count(amount bigint, noun text)
RETURNS text
LANGUAGE sql IMMUTABLE
RETURN sparkimpact.report_amount(amount, '') || ' ' || noun
       || CASE WHEN amount = 1 THEN '' ELSE 's' END;

REVOKE ALL ON FUNCTION sparkimpact.report_count(bigint, text) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_count(bigint, text) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_count(bigint, text) IS
    'Part of report(): "1 stage", "1,200 stages".';
