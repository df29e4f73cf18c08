/*
 * Gives each observed launch the slot that had been free for longest, and takes the time between.
 *
 * That covers the driver's work per task and the wait for a local slot. It can be negative, because
 * Spark reuses a slot before it has read the result that ends the task.
 */
#include "estimate/replay/delays.h"

#include "base/agenda.h"

typedef struct Progress
{
	size_t next;
	double delays;
	int64_t awaited;
} Progress;

typedef struct Sweep
{
	Arena *arena;
	const Graph *graph;
	const Capacity *capacity;
	Progress *progress; /* by node */
	Agenda launches;	/* each stage's next, and its node */
	Agenda slots;		/* when they are free, and how many */
	int64_t slot_count;
	size_t step;
} Sweep;

/* The slots that are free first go. */
static void
take_slots(Sweep *sweep, int64_t count)
{
	sweep->slot_count -= count;
	while (count > 0)
	{
		Keyed first = agenda_take(&sweep->slots);

		if (first.value > count)
			agenda_add(sweep->arena, &sweep->slots, (Keyed){first.key, first.value - count});
		count -= first.value;
	}
}

/* Holds the slot that is free first until then, and returns when it was free. */
static int64_t
use_slot(Sweep *sweep, int64_t until)
{
	Keyed first = agenda_first(&sweep->slots);

	if (first.value > 1)
	{
		agenda_replace_first(&sweep->slots, (Keyed){first.key, first.value - 1});
		agenda_add(sweep->arena, &sweep->slots, (Keyed){until, 1});
	}
	else
		agenda_replace_first(&sweep->slots, (Keyed){until, 1});
	return first.key;
}

static void
give_slots(Sweep *sweep, int64_t free_at, int64_t count)
{
	agenda_add(sweep->arena, &sweep->slots, (Keyed){free_at, count});
	sweep->slot_count += count;
}

static void
follow_capacity(Sweep *sweep, int64_t time)
{
	const KeyedVec *steps = &sweep->capacity->steps;

	for (; sweep->step < steps->count && steps->items[sweep->step].key <= time; sweep->step++)
	{
		Keyed step = steps->items[sweep->step];

		if (step.value > sweep->slot_count)
			give_slots(sweep, step.key, step.value - sweep->slot_count);
		else
			take_slots(sweep, sweep->slot_count - step.value);
	}
}

/* An executor that is being stopped still counts, though it takes no more tasks. */
static bool
had_free_slot(Sweep *sweep, int64_t time)
{
	follow_capacity(sweep, time);
	return agenda_next_key(&sweep->slots) <= time;
}

static int64_t
launch_time(const Work *work, size_t turn)
{
	return work->start + (int64_t) work->turns.items[turn].launched_ms * TICKS_PER_MS;
}

static void
launch_turn(Sweep *sweep, Work *work, Progress *progress)
{
	const Turn *turn = &work->turns.items[progress->next];
	int64_t time = launch_time(work, progress->next);
	int64_t free_at;

	if (progress->next++ == 0 && had_free_slot(sweep, work->start))
		work->lead_in = time - work->start;
	follow_capacity(sweep, time);
	if (sweep->slot_count == 0)
		give_slots(sweep, time, 1);
	free_at = use_slot(sweep, time + ticks_of(turn->ms));
	if (turn->awaited)
	{
		progress->delays += (double) (time - larger(free_at, work->start + work->lead_in));
		progress->awaited++;
	}
}

static void
measure_part(Sweep *sweep, const Part *part)
{
	const Node *nodes = sweep->graph->nodes.items;

	agenda_clear(&sweep->slots);
	agenda_clear(&sweep->launches);
	sweep->slot_count = 0;
	sweep->step = steps_find(&sweep->capacity->steps, part->origin);
	for (int32_t i = part->first; i < part->first + part->count; i++)
		if (nodes[i].work && nodes[i].work->turns.count > 0)
			agenda_add(sweep->arena, &sweep->launches, (Keyed){launch_time(nodes[i].work, 0), i});
	while (agenda_next_key(&sweep->launches) < INT64_MAX)
	{
		int64_t node = agenda_take(&sweep->launches).value;
		int64_t others = agenda_next_key(&sweep->launches);
		Work *work = nodes[node].work;
		Progress *progress = &sweep->progress[node];

		do
		{
			host_check_interrupts();
			launch_turn(sweep, work, progress);
		} while (progress->next < work->turns.count && launch_time(work, progress->next) <= others);
		if (progress->next < work->turns.count)
			agenda_add(sweep->arena, &sweep->launches,
					   (Keyed){launch_time(work, progress->next), node});
		else if (progress->awaited > 0)
			work->launch_delay = (int64_t) (progress->delays / (double) progress->awaited);
	}
}

void
delays_measure(Arena *arena, const Graph *graph, const Capacity *capacity)
{
	Sweep sweep = {.arena = arena_child(arena), .graph = graph, .capacity = capacity};

	sweep.progress = arena_array(sweep.arena, Progress, graph->nodes.count);
	vec_foreach (part, &graph->parts)
		measure_part(&sweep, part);
	arena_destroy(sweep.arena);
}
