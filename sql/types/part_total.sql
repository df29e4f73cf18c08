CREATE TYPE sparkimpact.part_total AS (
    id uuid,
    runs integer,
    measured_runs integer,
    priced_runs integer,
    first_seen timestamptz,
    last_seen timestamptz,
    last_run_id uuid,
    last_position integer,
    sums double precision[],
    costs double precision[]
);

COMMENT ON TYPE sparkimpact.part_total IS 'One fix or call site, added up over runs by tally().';
COMMENT ON COLUMN sparkimpact.part_total.id IS 'What identifies it from run to run.';
COMMENT ON COLUMN sparkimpact.part_total.runs IS 'Number of runs that had it.';
COMMENT ON COLUMN sparkimpact.part_total.measured_runs IS
    'Number of those in which its first figure was known.';
COMMENT ON COLUMN sparkimpact.part_total.priced_runs IS
    'Number of those in which its first cost was known.';
COMMENT ON COLUMN sparkimpact.part_total.first_seen IS 'The start of the first of those runs.';
COMMENT ON COLUMN sparkimpact.part_total.last_seen IS 'The start of the last.';
COMMENT ON COLUMN sparkimpact.part_total.last_run_id IS 'That last run.';
COMMENT ON COLUMN sparkimpact.part_total.last_position IS
    'Its place among the ids of that run, from 1.';
COMMENT ON COLUMN sparkimpact.part_total.sums IS
    'The sum of each figure; NULL if it was never known.';
COMMENT ON COLUMN sparkimpact.part_total.costs IS 'The same for the cost of each priced pair.';
