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

/* Sorts a vector by a key, which is an expression in "item", a pointer to each item in turn. */
#define vec_sort_by(arena, vec, item, key)                                                         \
	do                                                                                             \
	{                                                                                              \
		KeyedVec order_ = {0};                                                                     \
                                                                                                   \
		vec_reserve(arena, &order_, (vec)->count);                                                 \
		vec_foreach (item, vec)                                                                    \
			order_.items[order_.count++] = (Keyed){key, (item) - (vec)->items};                    \
		sort_by_order(arena, &order_, (vec)->items, sizeof(*(vec)->items));                        \
	} while (0)

/* The work of vec_sort_by(). Frees the order. */
extern void sort_by_order(Arena *arena, KeyedVec *order, void *items, size_t item_size);

/* A key that orders doubles; use sort_key_of(-x) for descending order. */
extern int64_t sort_key_of(double value);

/* Sorts, and drops repeats. */
extern void sort_distinct(Arena *arena, IntVec *values);

/* Of the keys, which it sorts. All 0 for none. */
extern Quantiles quantiles_of(Arena *arena, Keyed *items, size_t count);

/* 0 for none. */
extern double median_of(Arena *arena, const double *values, size_t count);

#endif
