/* Tells warming up from a slow task: it is brief, and it slows an executor's whole first wave. */
#include "detect/stage/warm_up.h"

#define LONGEST_WARM_UP_MS 3000
#define SLOW_START_FACTOR 2

/* Of the tail's extra time. */
#define WARM_UP_SHARE 0.75

/* By executor: the position in stage->kept of the task that finished first on it. */
static IntMap
first_finishers(Arena *arena, const Stage *stage)
{
	IntMap firsts = {0};

	for (size_t i = 0; i < stage->kept.count; i++)
	{
		const Task *task = stage->kept.items[i];
		int64_t *first = task_is_timed(task) ? map_slot(arena, &firsts, task->executor) : NULL;

		if (first && (!is_known(*first) || task->finish < stage->kept.items[*first]->finish))
			*first = (int64_t) i;
	}
	return firsts;
}

bool
tail_is_warm_up(Arena *arena, const Stage *stage)
{
	double median = stage->task_duration.p50;
	double warm_up_ms = 0;
	Arena *scratch;
	IntMap firsts;

	if (stage->tail == NULL)
		return false;
	scratch = arena_child(arena);
	firsts = first_finishers(scratch, stage);
	host_check_interrupts();
	vec_foreach (task, &stage->kept)
	{
		double ms = (double) task_duration(*task);
		const Task *first;

		if (ms <= TAIL_FACTOR * median || ms - median > LONGEST_WARM_UP_MS)
			continue;
		first = stage->kept.items[map_get(&firsts, (*task)->executor)];
		if ((*task)->launch < first->finish &&
			(double) task_duration(first) > SLOW_START_FACTOR * median)
			warm_up_ms += ms - median;
	}
	arena_destroy(scratch);
	return warm_up_ms >= WARM_UP_SHARE * stage->tail->excess_ms;
}
