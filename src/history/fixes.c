/* Finds the runs from which on a recurring finding stayed away. */
#include "base/host.h"
#include "base/map.h"
#include "history/track.h"

/* A week of a daily job, on each side. Runs further off may differ for other reasons. */
#define MOST_RUNS_COMPARED 7

#define LEAST_RUNS_ABSENT 2
#define USUAL_FINDING_COUNT 32

/* The runs in which one finding was seen. */
typedef struct Sightings
{
	int32_t mark;
	Stretch span;
	size_t count;
	size_t longest_absence; /* within the span */
} Sightings;

typedef VEC(Sightings) SightingsList;

static SightingsList
collect_sightings(Arena *arena, const Series *series)
{
	SightingsList list = {0};
	IntMap by_mark = {0};

	vec_reserve(arena, &list, USUAL_FINDING_COUNT);
	for (size_t run = 0; run < series->count; run++)
	{
		host_check_interrupts();
		for (size_t at = 0; at < series->items[run].mark_count; at++)
		{
			int32_t mark = series->items[run].marks[at];
			int64_t *index = map_slot(arena, &by_mark, mark);
			Sightings *seen;

			if (!is_known(*index))
			{
				*index = (int64_t) list.count;
				vec_push(arena, &list, (Sightings){.mark = mark, .span = {run, run}});
			}
			seen = &list.items[*index];
			if (seen->span.end > run)
				continue;
			if (run - seen->span.end > seen->longest_absence)
				seen->longest_absence = run - seen->span.end;
			seen->span.end = run + 1;
			seen->count++;
		}
	}
	return list;
}

/* A finding that comes and goes has to stay away for much longer than it ever did. */
static bool
has_gone(const Sightings *seen, size_t runs)
{
	size_t absent = runs - seen->span.end;
	size_t least_count = seen->span.first == 0 ? 2 : STEP_RUNS;

	return seen->count >= least_count && 2 * seen->count >= stretch_length(seen->span) &&
		   absent >= LEAST_RUNS_ABSENT + 2 * seen->longest_absence;
}

/* Of findings in the order in which they went. "before" starts with their first sighting. */
static ShiftList
group_by_run(Arena *arena, const SightingsList *gone)
{
	ShiftList shifts = {0};

	vec_foreach (seen, gone)
	{
		Shift *shift;

		if (shifts.count == 0 || vec_last(&shifts)->before.end != seen->span.end)
			vec_push(arena, &shifts, (Shift){.before = seen->span});
		shift = vec_last(&shifts);
		if (seen->span.first < shift->before.first)
			shift->before.first = seen->span.first;
		vec_push(arena, &shift->gone_marks, seen->mark);
	}
	return shifts;
}

ShiftList
find_fixes(Arena *arena, const Series *series)
{
	SightingsList all = collect_sightings(arena, series);
	SightingsList gone = {0};
	Track tracks[MEASURE_COUNT];
	ShiftList shifts;

	vec_foreach (seen, &all)
		if (has_gone(seen, series->count))
			vec_push(arena, &gone, *seen);
	vec_sort_by(arena, &gone, seen, (int64_t) seen->span.end);
	shifts = group_by_run(arena, &gone);

	for (Measure m = 0; shifts.count > 0 && m < MEASURE_COUNT; m++)
		tracks[m] = track_of(arena, series, m);

	/* Neither side reaches past the next fix, whose saving is its own. */
	for (size_t i = 0; i < shifts.count; i++)
	{
		Shift *shift = &shifts.items[i];
		int64_t cut = (int64_t) shift->before.end;
		int64_t earliest =
			larger((int64_t) shift->before.first, i > 0 ? (int64_t) shift[-1].before.end : 0);
		int64_t latest = (int64_t) (i + 1 < shifts.count ? shift[1].before.end : series->count);

		shift->before.first = (size_t) larger(earliest, cut - MOST_RUNS_COMPARED);
		shift->after = (Stretch){(size_t) cut, (size_t) smaller(latest, cut + MOST_RUNS_COMPARED)};
		shift_describe(shift, series, tracks, MEASURE_DURATION);
	}
	return shifts;
}
