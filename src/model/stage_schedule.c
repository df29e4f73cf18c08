/* How a stage's tasks lay in time: how many ran at once, and what its stragglers cost it. */
#include "model/fold.h"

#include "base/agenda.h"

static void
measure_concurrency(Arena *scratch, Stage *stage, const KeyedVec *by_launch)
{
	KeyedVec finishes = {0};
	int64_t busy_until = 0;
	size_t launched = 0;
	size_t finished = 0;

	vec_reserve(scratch, &finishes, stage->kept.count);
	vec_foreach (task, &stage->kept)
		if (task_is_timed(*task))
			vec_push(scratch, &finishes, (Keyed){.key = (*task)->finish});
	sort_keyed(scratch, finishes.items, finishes.count);

	vec_foreach (launch, by_launch)
	{
		const Task *task = stage->kept.items[launch->value];

		if (!task_is_timed(task))
			continue;
		launched++;
		while (finished < finishes.count && finishes.items[finished].key <= task->launch)
			finished++;
		stage->peak_concurrent_tasks =
			larger(stage->peak_concurrent_tasks, (int64_t) (launched - finished));
		stage->task_active_ms += larger(0, task->finish - larger(busy_until, task->launch));
		busy_until = larger(busy_until, task->finish);
	}
}

static void
count_stragglers(Stage *stage)
{
	if (stage->task_duration.p50 == 0)
		return;
	vec_foreach (task, &stage->kept)
	{
		int64_t duration = task_duration(*task);

		if (task_is_straggler(stage, *task))
		{
			stage->straggler_count++;
			stage->straggler_excess_ms += (double) duration - stage->task_duration.p50;
		}
		else
			stage->longest_non_straggler_ms = larger(stage->longest_non_straggler_ms, duration);
	}
}

/* When the last task ends if each takes the slot that frees first, in the order of launch. */
static double
makespan(Arena *scratch, const Stage *stage, const KeyedVec *by_launch, bool cap_stragglers)
{
	/* In half milliseconds, of which a median is a whole number. */
	const int64_t latest = INT64_MAX / 2;
	int64_t median = (int64_t) (2 * stage->task_duration.p50);
	Agenda slots = {0};
	int64_t end = 0;

	for (int64_t slot = 0; slot < larger(1, stage->peak_concurrent_tasks); slot++)
		agenda_add(scratch, &slots, (Keyed){0});
	vec_foreach (launch, by_launch)
	{
		const Task *task = stage->kept.items[launch->value];
		int64_t duration =
			cap_stragglers && task_is_straggler(stage, task) ? median : 2 * task_duration(task);
		int64_t finish = smaller(latest, agenda_next_key(&slots) + duration);

		host_check_interrupts();
		agenda_replace_first(&slots, (Keyed){.key = finish});
		end = larger(end, finish);
	}
	return (double) end / 2;
}

void
stage_compute_schedule(Arena *scratch, Stage *stage)
{
	KeyedVec by_launch = {0};

	vec_reserve(scratch, &by_launch, stage->kept.count);
	vec_foreach (task, &stage->kept)
		vec_push(scratch, &by_launch, (Keyed){(*task)->launch, task - stage->kept.items});
	sort_keyed(scratch, by_launch.items, by_launch.count);

	measure_concurrency(scratch, stage, &by_launch);
	count_stragglers(stage);
	if (stage->straggler_count > 0)
		stage->tail_replay_recovery_ms = fmax(0, makespan(scratch, stage, &by_launch, false) -
													 makespan(scratch, stage, &by_launch, true));
}
