/*
 * Finds the step up that a job is still on.
 *
 * The track is cut into plateaus wherever it changes by more than its noise can explain. The job
 * has regressed if an earlier plateau lies below all that follow it. A gradual rise is cut into
 * plateaus as well, and is then told by a ramp fitting it better than they do.
 */
#include "base/host.h"
#include "history/ramp.h"

#define LEAST_RUNS_BEFORE 4
#define LEAST_STEP 0.0953 /* log(1.1) */

/*
 * The standard errors that a step must measure. The last three runs have one chance to look like a
 * step, but longer stretches have one at every place in the track, so more is asked of them.
 */
#define SIGNIFICANT 3.2
#define SIGNIFICANT_PER_RUN 0.3
#define SIGNIFICANT_AT_MOST 4.5

/* A spell of fewer fast runs, such as holidays, does not set a standard. */
#define LEAST_RUNS_OF_DIP 7

/* So many runs at the old level end a regression. */
#define RECOVERY_RUNS 2

/* In variances of the noise: what a cut gains by chance, and by how much a ramp must do better. */
#define GAIN_OF_CUT 6
#define RAMP_MARGIN 6

#define SMOOTHED_RUNS (2 * STEP_RUNS - 1)

typedef struct Plateaus
{
	const Track *track;
	double *smooth;
	VEC(Stretch) list;
} Plateaus;

static inline double
least(double a, double b)
{
	return a < b ? a : b;
}

static inline double
most(double a, double b)
{
	return a > b ? a : b;
}

static double
median_of_five(const double *v)
{
	double low = most(least(v[0], v[1]), least(v[2], v[3]));
	double high = least(most(v[0], v[1]), most(v[2], v[3]));

	return most(least(low, high), least(most(low, high), v[4]));
}

/* A running median, which wipes out one or two outliers in a row and keeps the edge of a step. */
static double *
smoothed(const Track *track)
{
	double *smooth = arena_array(track->arena, double, track->count);

	_Static_assert(SMOOTHED_RUNS == 5, "the median is of five");
	for (size_t i = 0; i < track->count; i++)
	{
		int64_t first = smaller(larger(0, (int64_t) i - SMOOTHED_RUNS / 2),
								(int64_t) track->count - SMOOTHED_RUNS);

		smooth[i] = median_of_five(track->values + first);
	}
	return smooth;
}

static double
least_step(const Track *track, Stretch a, Stretch b)
{
	double runs = least((double) stretch_length(a), (double) stretch_length(b));
	double errors =
		least(SIGNIFICANT + SIGNIFICANT_PER_RUN * (runs - STEP_RUNS), SIGNIFICANT_AT_MOST);

	return most(LEAST_STEP, errors * track_error(track, a, b));
}

static bool
rises(const Track *track, Stretch from, Stretch to)
{
	return track_level(track, to) - track_level(track, from) >= least_step(track, from, to);
}

/* The cut that leaves the least squared error; the start, if the stretch is too short for one. */
static size_t
best_cut(const double *smooth, Stretch whole)
{
	double total = 0;
	double left = 0;
	double best_gain = -1;
	size_t best = whole.first;

	for (size_t i = whole.first; i < whole.end; i++)
		total += smooth[i];
	for (size_t cut = whole.first + 1; cut + STEP_RUNS <= whole.end; cut++)
	{
		double before = (double) (cut - whole.first);
		double after = (double) (whole.end - cut);
		double gap;

		left += smooth[cut - 1];
		gap = (total - left) / after - left / before;
		if (before >= STEP_RUNS && gap * gap * before * after > best_gain)
		{
			best_gain = gap * gap * before * after;
			best = cut;
		}
	}
	return best;
}

/* A bump in the middle shows at no single cut, so cuts are made freely and undone afterwards. */
static void
cut_up(Plateaus *plateaus, Stretch whole)
{
	size_t cut = best_cut(plateaus->smooth, whole);
	double lowest = INFINITY;
	double highest = -INFINITY;

	host_check_interrupts();
	host_check_stack();
	for (size_t i = whole.first; i < whole.end; i++)
	{
		lowest = least(lowest, plateaus->smooth[i]);
		highest = most(highest, plateaus->smooth[i]);
	}
	if (cut == whole.first || highest - lowest < fmax(LEAST_STEP, 2 * plateaus->track->noise))
	{
		vec_push(plateaus->track->arena, &plateaus->list, whole);
		return;
	}
	cut_up(plateaus, (Stretch){whole.first, cut});
	cut_up(plateaus, (Stretch){cut, whole.end});
}

/* How many times the least step there is between a plateau and the next. */
static double
contrast(const Track *track, const Stretch *pair, const double *levels)
{
	return fabs(levels[1] - levels[0]) / least_step(track, pair[0], pair[1]);
}

/* Joins the neighbours that differ least, until all that are left differ. */
static void
join_alike(Plateaus *plateaus)
{
	const Track *track = plateaus->track;
	Stretch *list = plateaus->list.items;
	size_t count = plateaus->list.count;
	double *levels = arena_array(track->arena, double, count);

	for (size_t i = 0; count > 1 && i < count; i++)
		levels[i] = track_level(track, list[i]);
	for (; count > 1; count--)
	{
		double weakest = 1;
		size_t at = count;

		host_check_interrupts();
		for (size_t i = 0; i + 1 < count; i++)
			if (contrast(track, list + i, levels + i) < weakest)
			{
				weakest = contrast(track, list + i, levels + i);
				at = i;
			}
		if (at == count)
			break;
		list[at].end = list[at + 1].end;
		if (count > 2)
			levels[at] = track_level(track, list[at]);
		memmove(list + at + 1, list + at + 2, (count - at - 2) * sizeof(*list));
		memmove(levels + at + 1, levels + at + 2, (count - at - 2) * sizeof(*levels));
	}
	plateaus->list.count = count;
}

/* Whether the job was lower in that plateau than ever since, and not just for a brief dip. */
static bool
sets_standard(const Plateaus *plateaus, size_t index)
{
	const Track *track = plateaus->track;
	const Stretch *plateau = &plateaus->list.items[index];
	const Stretch *last = vec_last(&plateaus->list);

	if (stretch_length(*plateau) < LEAST_RUNS_BEFORE)
		return false;
	if (index > 0 && stretch_length(*plateau) < LEAST_RUNS_OF_DIP &&
		!rises(track, plateau[-1], *last))
		return false;
	for (const Stretch *later = last; later > plateau; later--)
		if (!rises(track, *plateau, *later))
			return false;
	return true;
}

/* Checks the runs themselves, where an outlier may have misled the running median. */
static bool
confirm(const Track *track, Shift *shift)
{
	double before = track_level(track, shift->before);
	double after = track_level(track, shift->after);
	double bar = before + fmin((after - before) / 2, fmax(LEAST_STEP, 2 * track->noise));
	size_t slow = 0;
	bool recovered = true;

	for (size_t i = track->count - RECOVERY_RUNS; i < track->count; i++)
		recovered &= track->values[i] < bar;
	for (size_t i = shift->after.first; i < shift->after.end; i++)
		slow += track->values[i] >= before + track->noise;
	return !recovered && slow >= STEP_RUNS;
}

/* Moves the cut by the run or two that an outlier beside it can put it off. */
static void
settle_cut(const Track *track, Stretch *before, Stretch *after)
{
	double middle = (track_level(track, *before) + track_level(track, *after)) / 2;

	for (size_t cut = after->first + 1; cut < after->first + STEP_RUNS; cut++)
		if (track->values[cut - 1] < middle && after->end - cut >= STEP_RUNS)
			before->end = cut;
	after->first = before->end;
}

/* The values, with the running median in place of each outlier. */
static double *
without_outliers(const Plateaus *plateaus)
{
	const Track *track = plateaus->track;
	double *values = arena_array(track->arena, double, track->count);
	double widest = most(LEAST_STEP, 3 * track->noise);

	for (size_t i = 0; i < track->count; i++)
		values[i] = fabs(track->values[i] - plateaus->smooth[i]) > widest ? plateaus->smooth[i]
																		  : track->values[i];
	return values;
}

static double
step_error(const double *values, Stretch whole)
{
	size_t cut = best_cut(values, whole);

	return plateau_error(values, (Stretch){whole.first, cut}) +
		   plateau_error(values, (Stretch){cut, whole.end});
}

/* If the plateaus that lead up to the shift are a ramp, makes it a shift from its foot to its top.
 */
static void
widen_if_gradual(const Plateaus *plateaus, const Stretch *first, Shift *shift)
{
	const Track *track = plateaus->track;
	const double *values = without_outliers(plateaus);
	double variance = track->noise * track->noise;
	double error = -2 * GAIN_OF_CUT * variance;
	double rise = track_level(track, shift->after) - track_level(track, shift->before);
	Stretch whole;
	Ramp ramp;

	while (first > plateaus->list.items && rises(track, first[-1], *first))
		first--;
	for (const Stretch *plateau = first; plateau <= vec_last(&plateaus->list); plateau++)
		error += plateau_error(values, *plateau) + GAIN_OF_CUT * variance;

	/* A cut in the running median can be a run off, and an outlier beside a step blurs it. */
	whole = (Stretch){first->first, track->count};
	error = least(error, step_error(values, whole) - rise * rise / 2);
	ramp = best_ramp(values, whole);
	if (ramp.error + RAMP_MARGIN * variance >= error)
		return;
	shift->is_gradual = true;
	shift->before = ramp.foot;
	shift->after = ramp.top;
}

/* The size of the rise in logarithms, or 0 if there is none. */
static double
find_step(const Track *track, Shift *shift)
{
	Plateaus plateaus = {.track = track};

	if (!track->values)
		return 0;
	plateaus.smooth = smoothed(track);
	cut_up(&plateaus, (Stretch){0, track->count});
	join_alike(&plateaus);

	for (size_t i = plateaus.list.count - 1; i-- > 0;)
	{
		Stretch *plateau = &plateaus.list.items[i];

		host_check_interrupts();
		if (!sets_standard(&plateaus, i))
			continue;
		settle_cut(track, plateau, plateau + 1);
		shift->before = *plateau;
		shift->after = *vec_last(&plateaus.list);
		if (!confirm(track, shift))
			return 0;
		widen_if_gradual(&plateaus, plateau, shift);
		return track_level(track, shift->after) - track_level(track, shift->before);
	}
	return 0;
}

/* More input accounts for most of the step, and the rest would not count as one. */
static bool
grew_with_input(const Shift *shift, const Track *track, double step)
{
	double growth = log(shift->usual_after[MEASURE_INPUT] / shift->usual_before[MEASURE_INPUT]);

	return growth >= step / 2 && step - growth < least_step(track, shift->before, shift->after);
}

ShiftList
find_regression(Arena *arena, const Series *series)
{
	Track tracks[MEASURE_COUNT];
	Shift shifts[MEASURE_INPUT] = {0};
	double steps[MEASURE_INPUT];
	ShiftList found = {0};
	Measure leading;
	Shift *shift;

	if (series->count < LEAST_RUNS_BEFORE + STEP_RUNS)
		return found;
	for (Measure m = 0; m < MEASURE_INPUT; m++)
	{
		tracks[m] = track_of(arena, series, m);
		steps[m] = find_step(&tracks[m], &shifts[m]);
	}
	leading =
		steps[MEASURE_CORE_HOURS] > steps[MEASURE_DURATION] ? MEASURE_CORE_HOURS : MEASURE_DURATION;
	if (steps[leading] <= 0)
		return found;

	vec_push(arena, &found, shifts[leading]);
	shift = found.items;
	tracks[MEASURE_INPUT] = track_of(arena, series, MEASURE_INPUT);
	shift_describe(shift, series, tracks, leading);
	for (Measure m = 0; m < MEASURE_INPUT; m++)
		shift->stepped_up[m] =
			m == leading || (tracks[m].values && rises(&tracks[m], shift->before, shift->after));
	shift->is_growth = grew_with_input(shift, &tracks[leading], steps[leading]);
	return found;
}
