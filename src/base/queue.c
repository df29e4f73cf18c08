/* A binary heap. */
#include "base/queue.h"

#include <stdbool.h>

static bool
comes_before(Keyed a, Keyed b)
{
	/* Without branches, which would be mispredicted half the time. */
	return (a.key < b.key) | ((a.key == b.key) & (a.value < b.value));
}

static void
rise(Keyed *items, size_t at, Keyed item)
{
	for (; at > 0 && comes_before(item, items[(at - 1) / 2]); at = (at - 1) / 2)
		items[at] = items[(at - 1) / 2];
	items[at] = item;
}

void
queue_push(Arena *arena, KeyedVec *queue, Keyed item)
{
	vec_push(arena, queue, item);
	rise(queue->items, queue->count - 1, item);
}

/* The last item mostly belongs near the leaves, so go all the way down before comparing with it. */
Keyed
queue_pop(KeyedVec *queue)
{
	Keyed *items = queue->items;
	Keyed first = items[0];
	size_t count = --queue->count;
	size_t at = 0;

	for (size_t child = 1; child < count; at = child, child = 2 * at + 1)
	{
		child += comes_before(items[child + (child + 1 < count)], items[child]);
		items[at] = items[child];
	}
	rise(items, at, items[count]);
	return first;
}
