/*
 * The words in which a detector says what its fix does to a run, as in
 *
 *     finding->fix = fix_stage(arena, stage, (Change){.without_gc = true});
 *
 * Each word names a cause, so that two fixes of the same cause save its time once.
 */
#ifndef ESTIMATE_FIX_H
#define ESTIMATE_FIX_H

#include "model/run.h"

/* The tasks of one host, or else of one executor. */
typedef struct Worker
{
	int32_t number; /* as in Task.host or Task.executor */
	bool is_host;
} Worker;

typedef enum CutKind
{
	CUT_FILES,
	CUT_SHUFFLE,
	CUT_REPEATS, /* work that another stage also does, which may include the others */
	CUT_KINDS
} CutKind;

/* What happens to one stage's tasks. Zeroed, nothing does. */
typedef struct Change
{
	/* What each task loses by its own metrics. */
	bool without_retries;
	bool without_losing_copies;
	bool without_gc;
	bool without_fetch_wait;
	bool without_spill;

	/* The worker's tasks take this share less. */
	Worker slow_worker;
	double slowness_share;

	/* Shares of every task's time, for what the log tells only of the whole stage. */
	double cut_shares[CUT_KINDS];
	double added_share;

	/* Each straggler takes the median, and this share of its excess is left to all the tasks. */
	bool without_tail;
	double tail_spread_share;

	/* The same work in more tasks or in fewer, each with its fixed cost. */
	int64_t split_into;
	int64_t merge_into;

	int64_t executors_at; /* it starts on the executors that there were at this later time */
} Change;

typedef struct StageChange
{
	const Stage *stage;
	Change change;
} StageChange;

/* Time that the driver no longer spends on a query, so far as no stage ran meanwhile. */
typedef struct DriverChange
{
	const Execution *execution;
	double ms;
} DriverChange;

typedef struct Fix
{
	Arena *arena;
	VEC(StageChange) stages;
	VEC(DriverChange) driver;
} Fix;

/* One that changes nothing, and so saves 0. */
extern Fix *fix_create(Arena *arena);
extern void fix_add(Fix *fix, const Stage *stage, Change change);
extern void fix_add_driver_time(Fix *fix, const Execution *execution, double ms);

/* The same change to each attempt of the stage id. */
extern void fix_add_stage_id(Fix *fix, const Run *run, int64_t stage_id, Change change);

/* A fix with one change. */
extern Fix *fix_stage(Arena *arena, const Stage *stage, Change change);

/* The stragglers come down to the median. The rows that made them slow go to the other tasks. */
extern Fix *fix_tail(Arena *arena, const Stage *stage, bool caused_by_data);

/* The stage gets tasks for every slot, as far as its rows and its length can be divided. */
extern Fix *fix_parallelism(const Run *run, const Stage *stage);

/* The worker's tasks run at the pace of the others, for the rows that they have. */
extern Fix *fix_slow_worker(Arena *arena, const Stage *stage, Worker worker);

/* Makes one change of two. */
extern void change_merge(Change *into, const Change *other);

static inline bool
task_ran_on(const Task *task, Worker worker)
{
	return (worker.is_host ? task->host : task->executor) == worker.number;
}

#endif
