/* The rows of log_tasks(). */
#include "pg/rows/rows.h"

typedef struct TaskRow
{
	int64_t stage_id;
	int64_t stage_attempt;
	const char *outcome;
	const char *reason;
	bool kept;
	bool speculative;
	int64_t duration;
	const char *host;
	const char *executor_id;
	const char *locality;
	int64_t cpu_time;
	int64_t peak_execution_memory;
	int64_t output_records;
} TaskRow;

/* clang-format off */
static const Column row_columns[] = {
	COLUMN(TaskRow, stage_id),
	COLUMN(TaskRow, stage_attempt),
	COLUMN(TaskRow, outcome),
	COLUMN(TaskRow, reason),
	COLUMN(TaskRow, kept),
	COLUMN(TaskRow, speculative),
	COLUMN(TaskRow, duration),
	COLUMN(TaskRow, host),
	COLUMN(TaskRow, executor_id),
	COLUMN(TaskRow, locality),
	COLUMN(TaskRow, cpu_time),
	COLUMN(TaskRow, peak_execution_memory),
	COLUMN(TaskRow, output_records),
	{0},
};

static const Column task_columns[] = {
	COLUMN(Task, task_id),
	COLUMN(Task, index),
	COLUMN(Task, attempt_number),
	COLUMN(Task, launch),
	COLUMN(Task, finish),
	{0},
};
/* clang-format on */

static const Column metric_columns[] = {
	COLUMN(Task, run_time),
	COLUMN(Task, gc_time),
	COLUMN(Task, fetch_wait),
	COLUMN(Task, memory_spilled),
	COLUMN(Task, disk_spilled),
	COLUMN(Task, shuffle_read),
	COLUMN(Task, shuffle_read_records),
	COLUMN(Task, shuffle_write),
	COLUMN(Task, input_bytes),
	COLUMN(Task, input_records),
	COLUMN(Task, output_bytes),
	{0},
};

static void
write_task(RowWriter *writer, const Run *run, const Stage *stage, const Task *task)
{
	TaskRow row = {
		.stage_id = stage->stage_id,
		.stage_attempt = stage->stage_attempt,
		.outcome = outcome_name(task->outcome),
		.reason = run_label(run, task->reason),
		.kept = task->role == ROLE_KEPT,
		.speculative = task->speculative,
		.duration = elapsed_ms(task->launch, task->finish),
		.host = run_label(run, task->host),
		.executor_id = run_executor_id(run, task->executor),
		.locality = run_label(run, task->locality),
		.cpu_time = task->has_cpu_time ? task->cpu_time : UNKNOWN,
		.peak_execution_memory =
			task->has_peak_execution_memory ? task->peak_execution_memory : UNKNOWN,
		.output_records = task->has_output_records ? task->output_records : UNKNOWN,
	};

	row_begin(writer);
	row_end(writer, ROW_PARTS(&row, task, task->has_metrics ? task : NULL));
}

static void
write_tasks(RowWriter *writer, const Analysis *analysis)
{
	vec_foreach (stage, &analysis->run->stages)
		vec_foreach (task, &(*stage)->attempts)
			write_task(writer, analysis->run, *stage, task);
}

const RowSet task_rows = {
	.layout = {{row_columns, task_columns, metric_columns}},
	.write = write_tasks,
};
