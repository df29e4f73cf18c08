/*
 * Memory that is freed all at once, within a budget.
 *
 * Nothing here returns NULL: running out raises an error. The host destroys the root arena however
 * a call ends, which destroys its children too, so an error leaks nothing.
 */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stddef.h>

typedef struct Arena Arena;

extern Arena *arena_create(void *host_memory, size_t budget);

/* For scratch work. It shares its parent's budget and may be destroyed before it. */
extern Arena *arena_child(Arena *parent);

/* Runs the deferred calls, latest first, and frees everything. The arena stays usable. */
extern void arena_reset(Arena *arena);
extern void arena_destroy(Arena *arena);

/* Has cleanup(argument) called when the arena is reset. Defer first, then acquire. */
extern void arena_defer(Arena *arena, void (*cleanup)(void *), void *argument);

/* Counts memory that another library holds against the budget, until the arena is reset. */
extern void arena_charge(Arena *arena, size_t size);

/* Zeroed, and aligned to eight bytes. */
extern void *arena_alloc(Arena *arena, size_t count, size_t size);

#define arena_new(arena, Type) ((Type *) arena_alloc(arena, 1, sizeof(Type)))
#define arena_array(arena, Type, count) ((Type *) arena_alloc(arena, count, sizeof(Type)))

/*
 * A block that can change size, or be freed early by resizing it to 0. Start from NULL with an
 * old_size of 0. New bytes are not zeroed.
 */
extern void *arena_resize(Arena *arena, void *block, size_t old_size, size_t new_size);

#endif
