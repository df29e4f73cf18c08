/* The growth policy of vectors. */
#include "base/vec.h"

/* Past this, doubling would charge the memory budget for much that is never used. */
#define DOUBLING_BYTES ((size_t) 8 * 1024 * 1024)

void *
vec_grow(Arena *arena, void *items, size_t *capacity, size_t needed, size_t item_size)
{
	size_t old_size = *capacity * item_size;
	size_t grown = *capacity + (old_size < DOUBLING_BYTES ? *capacity : *capacity / 4);
	size_t new_size;

	if (grown < needed)
		grown = needed;
	if (__builtin_mul_overflow(grown, item_size, &new_size))
		new_size = SIZE_MAX;
	items = arena_resize(arena, items, old_size, new_size);
	*capacity = grown;
	return items;
}
