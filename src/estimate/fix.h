/*
 * The words in which a detector says what its fix does to a run.
 *
 *     finding->fix = fix_stage(arena, stage, (Change){.without_gc = true});
 */
#ifndef ESTIMATE_FIX_H
#define ESTIMATE_FIX_H

#include "estimate/replay_work.h"

typedef enum Tail
{
	TAIL_STAYS,
	TAIL_GOES,	/* each straggler takes the median */
	TAIL_SPREAD /* the same, but its rows are left to all the stage's tasks */
} Tail;

/* What happens to one stage's tasks. Zeroed, nothing does. */
typedef struct Change
{
	Tail tail;
	bool without_retries;
	bool without_losing_copies;
	bool without_gc;
	bool without_fetch_wait;
	bool executors_ready;
	double removed_share; /* of each task's time */
	int64_t even_tasks;	  /* the work is divided evenly among so many */
} Change;

typedef struct StageChange
{
	const Stage *stage;
	Change change;
} StageChange;

typedef struct Fix
{
	Arena *arena;
	VEC(StageChange) changes;
} Fix;

extern Fix *fix_create(Arena *arena);
extern void fix_add(Fix *fix, const Stage *stage, Change change);

/* A fix with one change. */
extern Fix *fix_stage(Arena *arena, const Stage *stage, Change change);

/* Makes one change of two, in which time that both remove is removed once. */
extern void change_merge(Change *into, const Change *other);

/* The work that is left after the change. */
extern Work *change_apply(Arena *arena, const Change *change, const Work *work);

#endif
