/*
 * Divides every instant among the stages open at it: by their running tasks, or evenly if none
 * runs.
 *
 * One sweep keeps two running integrals: of 1 / running tasks, and over idle time of 1 / open
 * stages. A stage's occupancy is what the first gained during each of its attempts plus what the
 * second gained during its window, so the cost does not depend on how many stages overlap.
 */
#include "estimate/occupancy.h"

/* Many attempts are swept a slice of time at a time, so that their edges need little memory. */
#define ATTEMPTS_PER_SLICE 250000
#define MOST_SLICES 16

/* An edge is keyed by its time. Its value is its stage's position times EDGE_KINDS, plus these. */
enum
{
	EDGE_CLOSES = 1,
	EDGE_OF_WINDOW = 2, /* else of an attempt */
	EDGE_KINDS = 4
};

typedef struct Sweep
{
	const Run *run;
	Arena *scratch;
	Span *windows; /* by Stage.position, like the next */
	double *occupancy_ms;
	KeyedVec edges;
} Sweep;

/* A stage that never ended competes for time until its last task did. */
static Span
competing_window(const Stage *stage)
{
	Span window = {stage->submitted_at, stage->submitted_at};

	if (stage_has_window(stage))
		window.end = stage->completed_at;
	else if (!stage_is_finished(stage) && is_known(stage->submitted_at))
		vec_foreach (task, &stage->attempts)
			window.end = larger(window.end, task->finish);
	return window;
}

static Span
overlap(Span a, Span b)
{
	return (Span){larger(a.start, b.start), smaller(a.end, b.end)};
}

static void
add_edges(Sweep *sweep, Span span, int64_t value)
{
	if (span.end <= span.start)
		return;
	vec_push(sweep->scratch, &sweep->edges, (Keyed){span.start, value});
	vec_push(sweep->scratch, &sweep->edges, (Keyed){span.end, value + EDGE_CLOSES});
}

static void
add_stage_edges(Sweep *sweep, int64_t position, Span slice)
{
	Span window = overlap(sweep->windows[position], slice);

	if (window.end <= window.start)
		return;
	host_check_interrupts();
	add_edges(sweep, window, position * EDGE_KINDS + EDGE_OF_WINDOW);
	vec_foreach (task, &sweep->run->stages.items[position]->attempts)
		if (task_is_timed(task))
			add_edges(sweep, overlap((Span){task->launch, task->finish}, window),
					  position * EDGE_KINDS);
}

static void
sweep_edges(Sweep *sweep, int64_t now)
{
	enum
	{
		TASKS,
		WINDOWS
	};
	int64_t open[2] = {0};
	double integral[2] = {0};

	sort_keyed(sweep->scratch, sweep->edges.items, sweep->edges.count);
	vec_foreach (edge, &sweep->edges)
	{
		int kind = edge->value & EDGE_OF_WINDOW ? WINDOWS : TASKS;
		int sharing = open[TASKS] > 0 ? TASKS : WINDOWS;
		int change = edge->value & EDGE_CLOSES ? -1 : 1;

		if (edge->key > now && open[sharing] > 0)
			integral[sharing] += (double) (edge->key - now) / (double) open[sharing];
		now = edge->key;
		open[kind] += change;
		sweep->occupancy_ms[edge->value / EDGE_KINDS] -= change * integral[kind];
	}
	sweep->edges.count = 0;
}

/* A cluster is stages whose windows chain into one span. Each member's value is a position. */
static void
sweep_cluster(Sweep *sweep, const Keyed *members, size_t count, Span span)
{
	int64_t attempts = 0;
	int64_t step;

	if (count == 1)
	{
		sweep->occupancy_ms[members->value] = (double) (span.end - span.start);
		return;
	}
	for (size_t i = 0; i < count; i++)
		attempts += (int64_t) sweep->run->stages.items[members[i].value]->attempts.count;
	step = larger(1, (span.end - span.start) /
						 smaller(1 + attempts / ATTEMPTS_PER_SLICE, MOST_SLICES));

	for (Span slice = {span.start, span.start}; slice.end < span.end; slice.start = slice.end)
	{
		slice.end += smaller(step, span.end - slice.end);
		for (size_t i = 0; i < count; i++)
			add_stage_edges(sweep, members[i].value, slice);
		sweep_edges(sweep, slice.start);
	}
}

static void
sweep_run(Sweep *sweep)
{
	KeyedVec starts = {0};

	for (size_t i = 0; i < sweep->run->stages.count; i++)
	{
		Span window = sweep->windows[i] = competing_window(sweep->run->stages.items[i]);

		if (window.end > window.start)
			vec_push(sweep->scratch, &starts, (Keyed){window.start, (int64_t) i});
	}
	sort_keyed(sweep->scratch, starts.items, starts.count);

	for (size_t first = 0, next = 0; first < starts.count; first = next)
	{
		Span span = sweep->windows[starts.items[first].value];

		for (; next < starts.count && starts.items[next].key < span.end; next++)
			span.end = larger(span.end, sweep->windows[starts.items[next].value].end);
		sweep_cluster(sweep, &starts.items[first], next - first, span);
	}
}

const double *
occupancy_gates(const Run *run)
{
	double *gates = arena_array(run->arena, double, run->stages.count);
	Sweep sweep = {.run = run, .scratch = arena_child(run->arena), .occupancy_ms = gates};

	sweep.windows = arena_array(sweep.scratch, Span, run->stages.count);
	sweep_run(&sweep);
	arena_destroy(sweep.scratch);

	for (size_t i = 0; i < run->stages.count; i++)
	{
		const Stage *stage = run->stages.items[i];

		gates[i] = stage_has_window(stage)
					   ? fmax(0, fmin(1, gates[i] / (double) stage->duration_ms))
					   : NAN;
	}
	return gates;
}
