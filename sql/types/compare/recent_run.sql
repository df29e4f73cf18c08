CREATE TYPE sparkimpact.recent_run AS (
    run_id uuid,
    succeeded boolean,
    settings jsonb,
    heap_peak_bytes bigint,
    short_of_memory boolean,
    spilled boolean,
    partitions_needed double precision
);

COMMENT ON TYPE sparkimpact.recent_run IS 'What suggested_conf() needs to know of one run.';
COMMENT ON COLUMN sparkimpact.recent_run.run_id IS 'The run.';
COMMENT ON COLUMN sparkimpact.recent_run.succeeded IS
    'Whether it did not fail and its log covers all of it.';
COMMENT ON COLUMN sparkimpact.recent_run.settings IS
    'Its properties, with those that its code set.';
COMMENT ON COLUMN sparkimpact.recent_run.heap_peak_bytes IS
    'The largest sampled heap of an executor, in bytes.';
COMMENT ON COLUMN sparkimpact.recent_run.short_of_memory IS
    'Whether it spilled, failed, or lost a task or an executor for want of memory.';
COMMENT ON COLUMN sparkimpact.recent_run.spilled IS 'Whether it spilled.';
COMMENT ON COLUMN sparkimpact.recent_run.partitions_needed IS
    'Number of partitions that cut its largest shuffle into 128 MiB, in whole waves.';
