/* Half-open intervals of time, in epoch milliseconds. */
#ifndef BASE_SPANS_H
#define BASE_SPANS_H

#include "base/sort.h"

typedef struct Span
{
	int64_t start;
	int64_t end;
} Span;

typedef VEC(Span) SpanVec;

/* Appends [start, end), unless it is empty or either end is unknown. */
extern void spans_add(Arena *arena, SpanVec *spans, int64_t start, int64_t end);

/* Replaces the spans by their union, ascending, and returns its length. */
extern int64_t spans_unite(Arena *arena, SpanVec *spans);

/*
 * The peak of a running sum. Each step is a time and a change; at equal times, falls come before
 * rises. Reorders the steps.
 */
extern int64_t steps_peak(Arena *arena, KeyedVec *steps);

/* Among steps in order of time, the position of the last one at or before "time"; else 0. */
extern size_t steps_find(const KeyedVec *steps, int64_t time);

#endif
