/* Ties a jansson value to an arena, so that an error cannot leak it. */
#ifndef BASE_JSON_HOLDER_H
#define BASE_JSON_HOLDER_H

#include <jansson.h>

#include "base/arena.h"

static inline void
json_holder_release(void *holder)
{
	json_decref(*(json_t **) holder);
}

/* Whatever is put here is released with the arena. */
static inline json_t **
json_holder(Arena *arena)
{
	json_t **holder = arena_new(arena, json_t *);

	arena_defer(arena, json_holder_release, holder);
	return holder;
}

#endif
