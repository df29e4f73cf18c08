CREATE FUNCTION sparkimpact.report_coverage(spans_ms nummultirange, run_ms bigint)
RETURNS integer[]
LANGUAGE sql IMMUTABLE STRICT
BEGIN ATOMIC
    WITH scaled AS (
        SELECT 100 * lower(s) / run_ms AS first, 100 * upper(s) / run_ms AS last
        FROM unnest(spans_ms * nummultirange(numrange(0, greatest(run_ms, 0)))) AS s
    ), covered AS (
        SELECT slice, sum(least(s.last, slice + 1) - greatest(s.first, slice)) AS share
        FROM scaled AS s, generate_series(floor(s.first), ceil(s.last) - 1) AS slice
        GROUP BY slice
    )
    SELECT array_agg(round(100 * coalesce(c.share, 0))::integer ORDER BY slice)
    FROM generate_series(0, 99) AS slice
    LEFT JOIN covered AS c USING (slice);
END;

REVOKE ALL ON FUNCTION sparkimpact.report_coverage(nummultirange, bigint) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION sparkimpact.report_coverage(nummultirange, bigint) TO sparkimpact_reader;

COMMENT ON FUNCTION sparkimpact.report_coverage(nummultirange, bigint) IS
    'Part of report(): how much of each hundredth of a run the spans cover, in percent.';
