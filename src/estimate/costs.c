/* Prices causes from the metrics that come closest to them. */
#include "estimate/costs.h"

#include "estimate/estimate.h"

/* Assumed task time, in ms. */
#define SHUFFLED_ROW_MS 100e-6
#define SHUFFLED_BYTE_MS 4e-6
#define SPILLED_ROW_MS 400e-6

/* No row takes less of a sorter's memory, which bounds how many a spill held. */
#define LEAST_ROW_BYTES 48

/* Setting up within its run time costs a task about this share of what it spends outside it. */
#define SETUP_SHARE 0.25

static double
disk_ms(int64_t bytes)
{
	return MS_PER_SECOND * (double) bytes / SPILL_BYTES_PER_SECOND;
}

/* The log shows a task's time outside its run time, and its time opening shuffle files. */
double
task_fixed_cost_ms(const Stage *stage)
{
	const TaskSums *sums = &stage->sums;
	double run_ms = (double) sums->executor_run_time;
	double outside_ms = fmax(0, (double) sums->task_time_ms - run_ms);
	double opening_ms =
		fmax(0, (double) sums->shuffle_write_time - disk_ms(sums->shuffle_write_bytes));

	return (outside_ms + opening_ms + SETUP_SHARE * fmin(outside_ms, run_ms)) /
		   fmax(1, (double) stage->task_count);
}

double
spill_cost_ms(const Task *task)
{
	double rows = fmin((double) task->input_records + (double) task->shuffle_read_records,
					   (double) task->memory_spilled / LEAST_ROW_BYTES);

	return disk_ms(task->disk_spilled) + rows * SPILLED_ROW_MS;
}

double
shuffle_cost_ms(double rows, double bytes)
{
	return fmax(0, rows) * SHUFFLED_ROW_MS + bytes * SHUFFLED_BYTE_MS;
}
