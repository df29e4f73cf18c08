CREATE TYPE sparkimpact.shift AS (
    last_run_before uuid,
    first_run_after uuid,
    earlier_run uuid,
    example_before uuid,
    example_after uuid,
    later_run uuid,
    before_since timestamptz,
    since timestamptz,
    latest timestamptz,
    runs_before integer,
    runs_after integer,
    runs_since integer,
    runs_per_week double precision,
    before_ms double precision,
    after_ms double precision,
    before_core_hours double precision,
    after_core_hours double precision,
    before_input_bytes double precision,
    after_input_bytes double precision,
    duration_noise double precision,
    core_hours_noise double precision,
    duration_rose boolean,
    core_hours_rose boolean,
    is_growth boolean,
    is_gradual boolean,
    gone_marks integer[]
);

COMMENT ON TYPE sparkimpact.shift IS
    'A lasting change in the successful runs of a job. Usual figures are medians, without the daily and weekly pattern.';
COMMENT ON COLUMN sparkimpact.shift.last_run_before IS 'The last run before it.';
COMMENT ON COLUMN sparkimpact.shift.first_run_after IS 'The first run after it.';
COMMENT ON COLUMN sparkimpact.shift.earlier_run IS 'The run that precedes example_before, if any.';
COMMENT ON COLUMN sparkimpact.shift.example_before IS 'The last typical run before it.';
COMMENT ON COLUMN sparkimpact.shift.example_after IS 'The first typical run at the new level.';
COMMENT ON COLUMN sparkimpact.shift.later_run IS 'The run that follows example_after, if any.';
COMMENT ON COLUMN sparkimpact.shift.before_since IS 'The start of the first of runs_before.';
COMMENT ON COLUMN sparkimpact.shift.since IS 'The start of first_run_after.';
COMMENT ON COLUMN sparkimpact.shift.latest IS 'The start of the latest run of the job.';
COMMENT ON COLUMN sparkimpact.shift.runs_before IS 'Number of runs behind the figures from before.';
COMMENT ON COLUMN sparkimpact.shift.runs_after IS 'Number of runs behind the figures from after.';
COMMENT ON COLUMN sparkimpact.shift.runs_since IS 'Number of runs since it.';
COMMENT ON COLUMN sparkimpact.shift.runs_per_week IS
    'How often the job runs; NULL if its runs span less than a day.';
COMMENT ON COLUMN sparkimpact.shift.before_ms IS 'The usual duration before, in ms.';
COMMENT ON COLUMN sparkimpact.shift.after_ms IS 'The usual duration after, in ms.';
COMMENT ON COLUMN sparkimpact.shift.before_core_hours IS
    'The usual allocation before, in core-hours.';
COMMENT ON COLUMN sparkimpact.shift.after_core_hours IS
    'The usual allocation after, in core-hours.';
COMMENT ON COLUMN sparkimpact.shift.before_input_bytes IS 'The usual input before, in bytes.';
COMMENT ON COLUMN sparkimpact.shift.after_input_bytes IS 'The usual input after, in bytes.';
COMMENT ON COLUMN sparkimpact.shift.duration_noise IS
    'The standard deviation of duration, as a share of it.';
COMMENT ON COLUMN sparkimpact.shift.core_hours_noise IS
    'The standard deviation of core-hours, as a share of them.';
COMMENT ON COLUMN sparkimpact.shift.duration_rose IS
    'Of a regression: whether the duration stepped up.';
COMMENT ON COLUMN sparkimpact.shift.core_hours_rose IS
    'Of a regression: whether the core-hours stepped up.';
COMMENT ON COLUMN sparkimpact.shift.is_growth IS
    'Of a regression: whether more input accounts for it.';
COMMENT ON COLUMN sparkimpact.shift.is_gradual IS
    'Of a regression: whether it built up over many runs.';
COMMENT ON COLUMN sparkimpact.shift.gone_marks IS
    'Of a fix: the fix_mark() of each finding that went.';
