/*
 * One measure of a series, made fit for statistics: in logarithms, so that noise and steps are
 * shares whatever the size of the job, and without the job's daily and weekly pattern.
 */
#ifndef HISTORY_TRACK_H
#define HISTORY_TRACK_H

#include "history/series.h"

typedef struct Track
{
	Arena *arena;
	double *values; /* one per run; NULL if the measure is mostly unknown */
	size_t count;
	double noise; /* the standard deviation of a value */
} Track;

/* So many runs make a step. The last so many are kept out of the pattern, lest they hide one. */
#define STEP_RUNS 3

extern Track track_of(Arena *arena, const Series *series, Measure measure);

/* The median of a stretch, and the standard error of the difference between two such. */
extern double track_level(const Track *track, Stretch stretch);
extern double track_error(const Track *track, Stretch a, Stretch b);

/* Of the shift's two stretches: the usual figures, the noise and the examples. */
extern void shift_describe(Shift *shift, const Series *series, const Track tracks[MEASURE_COUNT],
						   Measure leading);

#endif
