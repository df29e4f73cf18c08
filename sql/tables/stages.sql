-- requires: types/stage_summary
CREATE TABLE sparkimpact.stages (
    run_id uuid NOT NULL,
    LIKE sparkimpact.stage_summary INCLUDING COMMENTS,
    on_critical_path boolean,
    bookkeeping boolean,
    structural_key text,
    stack_id uuid,
    execution_stack_id uuid,
    spent_task_time_ms bigint,
    spent_run_time_ms bigint,
    spent_cpu_time_ms double precision,
    spent_gc_time_ms bigint,
    spent_fetch_wait_ms bigint,
    spent_serialization_ms bigint,
    spent_input_bytes bigint,
    spent_output_bytes bigint,
    spent_shuffle_read_bytes bigint,
    spent_shuffle_write_bytes bigint,
    spent_memory_spill_bytes bigint,
    spent_disk_spill_bytes bigint,
    PRIMARY KEY (run_id, stage_id, stage_attempt)
);

SELECT pg_catalog.pg_extension_config_dump('sparkimpact.stages', '');
GRANT SELECT ON sparkimpact.stages TO sparkimpact_reader;

COMMENT ON TABLE sparkimpact.stages IS
    'One row per stage attempt of each run. The spent_ columns sum every task attempt: failed, retried and speculative ones too.';
COMMENT ON COLUMN sparkimpact.stages.run_id IS 'The run; see the table runs.';
COMMENT ON COLUMN sparkimpact.stages.on_critical_path IS
    'Whether the end of the run waited for it, by replay.';
COMMENT ON COLUMN sparkimpact.stages.bookkeeping IS
    'Whether all that it scans is the transaction log of a Delta table.';
COMMENT ON COLUMN sparkimpact.stages.structural_key IS
    'A digest of the shape of its operators, whatever their literals and paths; NULL with no plan.';
COMMENT ON COLUMN sparkimpact.stages.stack_id IS
    'Its call stack in the view call_stacks; NULL if that has no frame of the application.';
COMMENT ON COLUMN sparkimpact.stages.execution_stack_id IS 'The same for its SQL execution.';
COMMENT ON COLUMN sparkimpact.stages.spent_task_time_ms IS 'Launch to finish, in ms.';
COMMENT ON COLUMN sparkimpact.stages.spent_run_time_ms IS 'Run time on executors, in ms.';
COMMENT ON COLUMN sparkimpact.stages.spent_cpu_time_ms IS 'JVM CPU time, in ms.';
COMMENT ON COLUMN sparkimpact.stages.spent_gc_time_ms IS 'Garbage collection, in ms.';
COMMENT ON COLUMN sparkimpact.stages.spent_fetch_wait_ms IS 'Waiting for shuffle blocks, in ms.';
COMMENT ON COLUMN sparkimpact.stages.spent_serialization_ms IS
    'Deserialising tasks and serialising their results, outside the run time, in ms.';
COMMENT ON COLUMN sparkimpact.stages.spent_input_bytes IS 'Read from sources, in bytes.';
COMMENT ON COLUMN sparkimpact.stages.spent_output_bytes IS 'Written to sinks, in bytes.';
COMMENT ON COLUMN sparkimpact.stages.spent_shuffle_read_bytes IS 'Shuffle data read, in bytes.';
COMMENT ON COLUMN sparkimpact.stages.spent_shuffle_write_bytes IS 'Shuffle data written, in bytes.';
COMMENT ON COLUMN sparkimpact.stages.spent_memory_spill_bytes IS
    'Spilled data at its size in memory, in bytes.';
COMMENT ON COLUMN sparkimpact.stages.spent_disk_spill_bytes IS
    'Spilled data at its size on disk, in bytes.';
