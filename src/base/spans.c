/* Unions and peaks of intervals. */
#include "base/spans.h"

#include "base/number.h"

void
spans_add(Arena *arena, SpanVec *spans, int64_t start, int64_t end)
{
	if (is_known(start) && end > start)
		vec_push(arena, spans, (Span){start, end});
}

int64_t
spans_unite(Arena *arena, SpanVec *spans)
{
	size_t count = spans->count;
	Keyed *order = arena_resize(arena, NULL, 0, count * sizeof(Keyed));
	int64_t length = 0;

	for (size_t i = 0; i < count; i++)
		order[i] = (Keyed){spans->items[i].start, spans->items[i].end};
	sort_keyed(arena, order, count);

	spans->count = 0;
	for (size_t i = 0; i < count; i++)
	{
		if (spans->count > 0 && order[i].key <= vec_last(spans)->end)
			vec_last(spans)->end = larger(vec_last(spans)->end, order[i].value);
		else
			spans->items[spans->count++] = (Span){order[i].key, order[i].value};
	}
	arena_resize(arena, order, count * sizeof(Keyed), 0);

	vec_foreach (span, spans)
		length += span->end - span->start;
	return length;
}

int64_t
steps_peak(Arena *arena, KeyedVec *steps)
{
	int64_t level = 0;
	int64_t peak = 0;

	sort_keyed(arena, steps->items, steps->count);
	for (size_t i = 0; i < steps->count; i++)
	{
		level += steps->items[i].value;
		if (i + 1 == steps->count || steps->items[i + 1].key != steps->items[i].key)
			peak = larger(peak, level);
	}
	return peak;
}

size_t
steps_find(const KeyedVec *steps, int64_t time)
{
	size_t low = 0;
	size_t high = steps->count;

	while (high - low > 1)
	{
		size_t middle = low + (high - low) / 2;

		if (steps->items[middle].key <= time)
			low = middle;
		else
			high = middle;
	}
	return low;
}
