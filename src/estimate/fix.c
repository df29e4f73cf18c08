/* Builds fixes, and applies them to a stage's work. */
#include "estimate/fix.h"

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
	vec_push(fix->arena, &fix->changes, (StageChange){stage, change});
}

Fix *
fix_stage(Arena *arena, const Stage *stage, Change change)
{
	Fix *fix = fix_create(arena);

	fix_add(fix, stage, change);
	return fix;
}

void
change_merge(Change *into, const Change *other)
{
	into->tail = other->tail > into->tail ? other->tail : into->tail;
	into->without_retries |= other->without_retries;
	into->without_losing_copies |= other->without_losing_copies;
	into->without_gc |= other->without_gc;
	into->without_fetch_wait |= other->without_fetch_wait;
	into->executors_ready |= other->executors_ready;
	into->removed_share = fmax(into->removed_share, other->removed_share);
	into->even_tasks = larger(into->even_tasks, other->even_tasks);
}

static double
changed_ms(const Change *change, const Stage *stage, const Task *attempt)
{
	double ms = attempt_ms(stage, attempt);

	if ((change->without_retries && attempt->role == ROLE_RETRY_WASTE) ||
		(change->without_losing_copies && attempt->speculative && attempt->role != ROLE_KEPT))
		return 0;
	if (change->without_gc)
		ms -= attempt->gc_time;
	if (change->without_fetch_wait)
		ms -= attempt->fetch_wait;
	return fmax(0, ms) * (1 - change->removed_share);
}

Work *
change_apply(Arena *arena, const Change *change, const Work *work)
{
	const Stage *stage = work->stage;
	Work *changed = arena_new(arena, Work);
	Turn *turns = arena_array(arena, Turn, work->turns.count);

	*changed = *work;
	changed->turns.items = turns;
	for (size_t i = 0; i < stage->attempts.count; i++)
	{
		turns[work->turn_of[i]].awaited = work->turns.items[work->turn_of[i]].awaited;
		turns[work->turn_of[i]].ms += (float) changed_ms(change, stage, &stage->attempts.items[i]);
	}
	return changed;
}
