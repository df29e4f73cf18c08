/* A binary heap. */
#include "base/queue.h"

#include <stdbool.h>

static bool
comes_before(Keyed a, Keyed b)
{
	return a.key < b.key || (a.key == b.key && a.value < b.value);
}

void
queue_push(Arena *arena, KeyedVec *queue, Keyed item)
{
	size_t at = queue->count;

	vec_push(arena, queue, item);
	for (; at > 0 && comes_before(item, queue->items[(at - 1) / 2]); at = (at - 1) / 2)
		queue->items[at] = queue->items[(at - 1) / 2];
	queue->items[at] = item;
}

Keyed
queue_pop(KeyedVec *queue)
{
	Keyed *items = queue->items;
	Keyed first = items[0];
	Keyed sinking = items[--queue->count];
	size_t at = 0;

	for (size_t child = 1; child < queue->count; at = child, child = 2 * at + 1)
	{
		if (child + 1 < queue->count && comes_before(items[child + 1], items[child]))
			child++;
		if (!comes_before(items[child], sinking))
			break;
		items[at] = items[child];
	}
	items[at] = sinking;
	return first;
}
