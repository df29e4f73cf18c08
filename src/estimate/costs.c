/* Prices causes from the metrics that come closest to them. */
#include "estimate/costs.h"

#include "estimate/estimate.h"

/* Assumed task time, in ms. */
#define SHUFFLED_ROW_MS 100e-6
#define SHUFFLED_BYTE_MS 4e-6

/* Starting and finishing a task takes the driver and the executor this long, at the median. */
double
task_fixed_cost_ms(const Stage *stage)
{
	double outside_ms = 0;
	double quickest_ms = INFINITY;

	vec_foreach (each, &stage->kept)
	{
		const Task *task = *each;

		outside_ms += fmax(0, (double) task_duration(task) - (double) task->run_time);
		quickest_ms = fmin(quickest_ms, (double) task->run_time);
	}
	outside_ms = fmax(0, ratio(outside_ms, (double) stage->kept.count));
	return outside_ms + fmin(quickest_ms, outside_ms) / 2;
}

double
spill_cost_ms(const Task *task)
{
	return 2 * (double) task->disk_spilled / SPILL_BYTES_PER_SECOND * MS_PER_SECOND;
}

double
shuffle_cost_ms(double rows, double bytes)
{
	return fmax(0, rows) * SHUFFLED_ROW_MS + bytes * SHUFFLED_BYTE_MS;
}
