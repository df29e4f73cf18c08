/* A radix sort over just the bits in which the keys differ, and the order statistics on it. */
#include "base/sort.h"

#include <stdbool.h>

#include "base/number.h"

#define INSERTION_SORT_MOST 48
#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)

static void
insertion_sort(Keyed *items, size_t count)
{
	for (size_t i = 1; i < count; i++)
	{
		Keyed item = items[i];
		size_t j = i;

		for (; j > 0 && items[j - 1].key > item.key; j--)
			items[j] = items[j - 1];
		items[j] = item;
	}
}

static size_t
digit_of(int64_t key, int64_t least, int shift)
{
	return (((uint64_t) key - (uint64_t) least) >> shift) & (DIGITS - 1);
}

static void
distribute(const Keyed *from, Keyed *to, size_t count, int64_t least, int shift)
{
	size_t starts[DIGITS + 1] = {0};

	for (size_t i = 0; i < count; i++)
		starts[digit_of(from[i].key, least, shift) + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		starts[digit] += starts[digit - 1];
	for (size_t i = 0; i < count; i++)
	{
		vec_check_interrupts(from, &from[i], sizeof(Keyed));
		to[starts[digit_of(from[i].key, least, shift)]++] = from[i];
	}
}

static void
radix_sort(Arena *arena, Keyed *items, size_t count, int64_t least, uint64_t range)
{
	size_t size = count * sizeof(Keyed);
	Keyed *spare = arena_resize(arena, NULL, 0, size);
	bool in_spare = false;

	for (int shift = 0; shift < 64 && range >> shift; shift += DIGIT_BITS, in_spare = !in_spare)
		distribute(in_spare ? spare : items, in_spare ? items : spare, count, least, shift);
	if (in_spare)
		memcpy(items, spare, size);
	arena_resize(arena, spare, size, 0);
}

void
sort_keyed(Arena *arena, Keyed *items, size_t count)
{
	int64_t least = INT64_MAX;
	int64_t most = INT64_MIN;
	bool sorted = true;
	uint64_t range;

	if (count <= INSERTION_SORT_MOST)
	{
		insertion_sort(items, count);
		return;
	}
	for (size_t i = 0; i < count; i++)
	{
		sorted &= items[i].key >= most;
		least = smaller(least, items[i].key);
		most = larger(most, items[i].key);
	}
	range = (uint64_t) most - (uint64_t) least;

	/* Keys as wide as doubles take so many passes that insertion wins for longer. */
	if (range > UINT32_MAX && count <= 2 * (size_t) INSERTION_SORT_MOST)
		insertion_sort(items, count);
	else if (!sorted)
		radix_sort(arena, items, count, least, range);
}

void
sort_by_order(Arena *arena, KeyedVec *order, void *items, size_t item_size)
{
	size_t size = order->count * item_size;
	char *unsorted;

	if (order->count < 2)
		return;
	unsorted = memcpy(arena_resize(arena, NULL, 0, size), items, size);
	sort_keyed(arena, order->items, order->count);
	for (size_t i = 0; i < order->count; i++)
		memcpy((char *) items + i * item_size,
			   unsorted + (size_t) order->items[i].value * item_size, item_size);
	arena_resize(arena, unsorted, size, 0);
	order->count = 0;
	vec_trim(arena, order);
}

int64_t
sort_key_of(double value)
{
	int64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	return bits < 0 ? -(bits & INT64_MAX) : bits;
}

void
sort_distinct(Arena *arena, IntVec *values)
{
	size_t count = values->count;
	Keyed *order;

	if (count < 2)
		return;
	order = arena_resize(arena, NULL, 0, count * sizeof(Keyed));
	for (size_t i = 0; i < count; i++)
		order[i] = (Keyed){.key = values->items[i]};
	sort_keyed(arena, order, count);
	values->count = 0;
	for (size_t i = 0; i < count; i++)
		if (i == 0 || order[i].key != order[i - 1].key)
			values->items[values->count++] = order[i].key;
	arena_resize(arena, order, count * sizeof(Keyed), 0);
}

Quantiles
quantiles_of(Arena *arena, Keyed *items, size_t count)
{
	size_t lower = (count - 1) / 2;
	size_t upper = count / 2;

	if (count == 0)
		return (Quantiles){0};
	sort_keyed(arena, items, count);
	return (Quantiles){
		.p50 = ((double) items[lower].key + (double) items[upper].key) / 2,
		.p95 = items[(count * 95 + 99) / 100 - 1].key,
		.max = items[count - 1].key,
	};
}

double
median_of(Arena *arena, const double *values, size_t count)
{
	Keyed *order;
	double median;

	if (count == 0)
		return 0;
	order = arena_resize(arena, NULL, 0, count * sizeof(Keyed));
	for (size_t i = 0; i < count; i++)
		order[i] = (Keyed){sort_key_of(values[i]), (int64_t) i};
	sort_keyed(arena, order, count);
	median = (values[order[(count - 1) / 2].value] + values[order[count / 2].value]) / 2;
	arena_resize(arena, order, count * sizeof(Keyed), 0);
	return median;
}
