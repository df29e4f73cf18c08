/* The successful runs of one job in order, and the places where they change for good. */
#ifndef HISTORY_SERIES_H
#define HISTORY_SERIES_H

#include "base/number.h"
#include "base/vec.h"

typedef enum Measure
{
	MEASURE_DURATION,
	MEASURE_CORE_HOURS,
	MEASURE_INPUT,
	MEASURE_COUNT
} Measure;

typedef struct PastRun
{
	int64_t start_ms;
	double figures[MEASURE_COUNT]; /* NAN if unknown */
	const int32_t *marks;		   /* a short digest of each of its findings */
	size_t mark_count;
	unsigned char id[16];
} PastRun;

/* Oldest first. */
typedef VEC(PastRun) Series;

/* The runs from "first" up to "end", which is not one of them. */
typedef struct Stretch
{
	size_t first;
	size_t end;
} Stretch;

static inline size_t
stretch_length(Stretch stretch)
{
	return stretch.end - stretch.first;
}

/* Two stretches of a series that differ. */
typedef struct Shift
{
	Stretch before;
	Stretch after;
	double usual_before[MEASURE_COUNT];
	double usual_after[MEASURE_COUNT];
	double noise[MEASURE_COUNT]; /* a standard deviation, as a share of the usual figure */

	/* A run on each side that is no outlier, as near to the change as there is one. */
	size_t example_before;
	size_t example_after;

	bool stepped_up[MEASURE_COUNT];
	bool is_growth;
	bool is_gradual; /* it rose over the runs between the two stretches, not at one of them */
	IntVec gone_marks;
} Shift;

typedef VEC(Shift) ShiftList;

/* The rise in duration or core-hours that the job is still on, if there is one. */
extern ShiftList find_regression(Arena *arena, const Series *series);

/* Each run from which on some recurring findings stayed away, earliest first. */
extern ShiftList find_fixes(Arena *arena, const Series *series);

#endif
