/* Sorting by an integer key: stable, linear and interruptible, which qsort() is not. */
#ifndef BASE_SORT_H
#define BASE_SORT_H

#include "base/vec.h"

typedef struct Keyed
{
	int64_t key;
	int64_t value; /* typically an index into what is being ordered */
} Keyed;

typedef VEC(Keyed) KeyedVec;

typedef struct Quantiles
{
	double p50;	 /* the mean of the two middle values for an even count */
	int64_t p95; /* by nearest rank */
	int64_t max;
} Quantiles;

/* Ascending. The arena is only borrowed. */
extern void sort_keyed(Arena *arena, Keyed *items, size_t count);

/* A key that orders doubles; use sort_key_of(-x) for descending order. */
extern int64_t sort_key_of(double value);

/* Sorts, and drops repeats. */
extern void sort_distinct(Arena *arena, IntVec *values);

/* Of the keys, which it sorts. All 0 for none. */
extern Quantiles quantiles_of(Arena *arena, Keyed *items, size_t count);

/* 0 for none. */
extern double median_of(Arena *arena, const double *values, size_t count);

#endif
