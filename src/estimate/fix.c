/* Builds fixes, and merges those that meet in one stage. */
#include "estimate/fix.h"

/* Spark's own guidance, which also evens out tasks of unequal size. */
#define TASKS_PER_SLOT 3

/* Nothing is gained by a task with less to do than this. */
#define LEAST_TASK_ROWS 100
#define LEAST_TASK_MS 200

Fix *
fix_create(Arena *arena)
{
	Fix *fix = arena_new(arena, Fix);

	fix->arena = arena;
	return fix;
}

void
fix_add(Fix *fix, const Stage *stage, Change change)
{
	vec_push(fix->arena, &fix->stages, (StageChange){stage, change});
}

void
fix_add_driver_time(Fix *fix, const Execution *execution, double ms)
{
	if (ms > 0)
		vec_push(fix->arena, &fix->driver, (DriverChange){execution, ms});
}

void
fix_add_stage_ids(Fix *fix, const Run *run, const IntVec *stage_ids, Change change)
{
	StageList stages = {0};
	double task_time_ms = 0;

	run_collect_stages(run, stage_ids, &stages);
	vec_foreach (stage, &stages)
		task_time_ms += (double) (*stage)->sums.task_time_ms;
	vec_foreach (stage, &stages)
	{
		double share = ratio((double) (*stage)->sums.task_time_ms, task_time_ms);
		Change own = change;

		own.file_ms *= share;
		own.shuffle_ms *= share;
		own.added_ms *= share;
		fix_add(fix, *stage, own);
	}
}

Fix *
fix_stage(Arena *arena, const Stage *stage, Change change)
{
	Fix *fix = fix_create(arena);

	fix_add(fix, stage, change);
	return fix;
}

Fix *
fix_tail(Arena *arena, const Stage *stage, bool caused_by_data)
{
	double data_share = stage->tail ? ratio(stage->tail->data_ms, stage->tail->excess_ms) : 0;

	return fix_stage(
		arena, stage,
		(Change){.without_tail = true, .tail_spread_share = caused_by_data ? 1 : data_share});
}

Fix *
fix_parallelism(const Run *run, const Stage *stage)
{
	double rows = (double) stage->sums.input_records + (double) stage->sums.shuffle_read_records;
	double most = fmin(rows / LEAST_TASK_ROWS, (double) stage->sums.task_time_ms / LEAST_TASK_MS);
	double slots = fmax(1, floor(run->totals.total_slots));
	double waves = fmin(TASKS_PER_SLOT, floor(most / slots));

	return fix_stage(run->arena, stage,
					 (Change){.split_into = as_integer(waves >= 1 ? waves * slots : most)});
}

typedef struct Pace
{
	double ms;
	double tasks;
	double bytes;
} Pace;

Fix *
fix_slow_worker(Arena *arena, const Stage *stage, Worker worker)
{
	const WorkerShares *shares = worker.is_host ? &stage->hosts : &stage->executors;
	Pace slow = {0};
	Pace others = {0};
	double load;

	vec_foreach (share, shares)
	{
		Pace *pace = share->worker == worker.number ? &slow : &others;

		pace->ms += (double) share->task_time_ms;
		pace->tasks += (double) share->task_count;
		pace->bytes += (double) share->input_bytes + (double) share->shuffle_bytes;
	}

	/* Its tasks' work, counted in the others' tasks: more than their number if they are larger. */
	load = fmax(slow.tasks, ratio(slow.bytes, ratio(others.bytes, others.tasks)));
	return fix_stage(
		arena, stage,
		(Change){.slow_worker = worker,
				 .slowness_share = 1 - ratio(load * ratio(others.ms, others.tasks), slow.ms)});
}

/* fmax() also turns what is NAN or negative into the 0 that a merge starts from. */
void
change_merge(Change *into, const Change *other)
{
	into->without_retries |= other->without_retries;
	into->without_losing_copies |= other->without_losing_copies;
	into->without_gc |= other->without_gc;
	into->without_fetch_wait |= other->without_fetch_wait;
	into->without_spill |= other->without_spill;
	if (other->slowness_share > into->slowness_share)
	{
		into->slow_worker = other->slow_worker;
		into->slowness_share = other->slowness_share;
	}
	into->file_ms = fmax(into->file_ms, other->file_ms);
	into->shuffle_ms = fmax(into->shuffle_ms, other->shuffle_ms);
	into->added_ms = fmax(into->added_ms, other->added_ms);
	into->repeated_share = fmax(into->repeated_share, other->repeated_share);
	into->without_tail |= other->without_tail;
	into->tail_spread_share = fmax(into->tail_spread_share, other->tail_spread_share);
	into->split_into = larger(into->split_into, other->split_into);
	if (other->merge_into > 0 && (into->merge_into == 0 || other->merge_into < into->merge_into))
		into->merge_into = other->merge_into;
	into->executors_at = larger(into->executors_at, other->executors_at);
}
