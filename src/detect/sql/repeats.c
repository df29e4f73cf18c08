/*
 * Spark folds the shared DataFrame's last projection into each user's own, so a repeat is more
 * than the equal subtrees: it takes in the equal calls in the operators just above them.
 */
#include "detect/sql/repeats.h"

/* Assumed task time, in ms, to put a row into the cache and to read it from there. */
#define CACHE_WRITE_ROW_MS 1000e-6
#define CACHE_READ_ROW_MS 50e-6

/* No shared call is looked for further above a repeat than this. */
#define MOST_STEPS_UP 16

#define ROW_BY_ROW_KINDS (WRAPPER_KINDS | KIND(NODE_PROJECT) | KIND(NODE_FILTER))

typedef struct Call
{
	size_t occurrence;
	StageTime time;
} Call;

typedef struct Calls
{
	VEC(Call) each;
	KeyedVec identities; /* and the position in "each" */
} Calls;

static void
list_calls_above(Arena *arena, Calls *calls, const Occurrence *occurrence, size_t number)
{
	const PlanNode *node = occurrence->root->parent;

	for (int step = 0; step < MOST_STEPS_UP && node_is(node, ROW_BY_ROW_KINDS);
		 step++, node = node->parent)
	{
		const OperatorTime *time = &occurrence->time[node - occurrence->root];
		Digest identity;

		for (Str rest = operator_expressions(node); next_call(&rest, &identity);)
		{
			vec_push(arena, &calls->identities,
					 (Keyed){(int64_t) identity, (int64_t) calls->each.count});
			vec_push(arena, &calls->each, (Call){number, {time->own.stage_id, time->call_ms}});
		}
	}
}

bool
source_feeds_calls(const PlanNode *node)
{
	const PlanNode *user = node->parent;
	Str expressions;

	if (node->size > 1 || node_is(node, EXCHANGE_KINDS | KIND(NODE_CACHE_SCAN)))
		return false;
	for (int step = 0; step < MOST_STEPS_UP && node_is(user, WRAPPER_KINDS); step++)
		user = user->parent;
	expressions = node_is(user, ROW_BY_ROW_KINDS) ? operator_expressions(user) : (Str){0};
	return next_call(&expressions, NULL);
}

/* A call that so many occurrences make is needed once in so many times. */
static void
save_shared_calls(Arena *arena, StageTimes *saved, const Occurrences *occurrences)
{
	Calls calls = {0};
	const Keyed *order;

	for (size_t i = 0; i < occurrences->count; i++)
		list_calls_above(arena, &calls, &occurrences->items[i], i);
	sort_keyed(arena, calls.identities.items, calls.identities.count);
	order = calls.identities.items;
	for (size_t first = 0, end = 0; first < calls.each.count; first = end)
	{
		double sharers = 1;

		for (end++; end < calls.each.count && order[end].key == order[first].key; end++)
			sharers += calls.each.items[order[end].value].occurrence !=
					   calls.each.items[order[end - 1].value].occurrence;
		for (size_t i = first; i < end; i++)
		{
			StageTime time = calls.each.items[order[i].value].time;

			vec_push(arena, saved, (StageTime){time.stage_id, time.ms * (1 - 1 / sharers)});
		}
	}
}

/* A shuffle on top would be reused, so it is still read but needs no cache. */
static void
save_subtree(Arena *arena, StageTimes *saved, const Occurrence *occurrence, double count)
{
	const PlanNode *root = occurrence->root;
	const PlanNode *top = node_descend(root, WRAPPER_KINDS);
	const OperatorTime *top_time = &occurrence->time[top - root];
	double repeats = 1 - 1 / count;

	for (const PlanNode *node = top; node < top + top->size; node = node_next_own(node))
	{
		const OperatorTime *time = &occurrence->time[node - root];

		host_check_interrupts();
		if (node_is_shared(node))
			continue;
		vec_push(arena, saved, (StageTime){time->own.stage_id, time->own.ms * repeats});
		if (node != top)
			vec_push(arena, saved, (StageTime){time->reading.stage_id, time->reading.ms * repeats});
	}
	if (!node_is(top, EXCHANGE_KINDS))
		vec_push(arena, saved,
				 (StageTime){top_time->own.stage_id,
							 -top_time->rows * (CACHE_WRITE_ROW_MS / count + CACHE_READ_ROW_MS)});
}

Cuts
cuts_of_repeats(const Run *run, const Occurrences *occurrences)
{
	Arena *scratch = arena_child(run->arena);
	StageTimes saved = {0};
	Cuts cuts;

	vec_foreach (occurrence, occurrences)
		save_subtree(scratch, &saved, occurrence, (double) occurrences->count);
	save_shared_calls(scratch, &saved, occurrences);
	cuts = cuts_of_times(run, &saved);
	arena_destroy(scratch);
	return cuts;
}
