/* Prices causes from the metrics that come closest to them. */
#include "estimate/costs.h"

#include "estimate/estimate.h"

/* Assumed task time, in ms. */
#define SHUFFLED_ROW_MS 100e-6
#define SHUFFLED_BYTE_MS 4e-6

static double
disk_ms(int64_t bytes)
{
	return MS_PER_SECOND * (double) bytes / SPILL_BYTES_PER_SECOND;
}

/*
 * The log shows a task's time outside its run time, and its time opening shuffle files. What it
 * sets up within its run time it does not show: that is between nothing and the quickest task's
 * run, and of the same order as the rest, so the middle of that range is taken.
 */
double
task_fixed_cost_ms(const Stage *stage)
{
	const TaskSums *sums = &stage->sums;
	double tasks = fmax(1, (double) stage->task_count);
	double outside_ms = fmax(0, (double) sums->task_time_ms - (double) sums->executor_run_time);
	double opening_ms =
		fmax(0, (double) sums->shuffle_write_time - disk_ms(sums->shuffle_write_bytes));
	double quickest_ms = outside_ms / tasks;

	vec_foreach (task, &stage->kept)
		if ((double) (*task)->run_time < quickest_ms)
			quickest_ms = (double) (*task)->run_time;
	return (outside_ms + opening_ms) / tasks + quickest_ms / 2;
}

double
spill_cost_ms(const Task *task)
{
	return 2 * disk_ms(task->disk_spilled);
}

double
shuffle_cost_ms(double rows, double bytes)
{
	return fmax(0, rows) * SHUFFLED_ROW_MS + bytes * SHUFFLED_BYTE_MS;
}
