/* Small allocations are cut from shared chunks; a large one is a chunk of its own. */
#include "base/arena.h"

#include <stdint.h>
#include <string.h>
#include <sys/queue.h>

#include "base/error.h"
#include "base/limits.h"

#define SHARED_CHUNK_SIZE ((size_t) 32 * 1024)

/* A sanitizer sees only the bounds of chunks, so under one no block shares its chunk. */
#ifdef SANITIZED
#define LARGEST_SHARED ((size_t) 0)
#else
#define LARGEST_SHARED ((size_t) 2048)
#endif

typedef struct Chunk
{
	LIST_ENTRY(Chunk) link;
	size_t size;
	char bytes[];
} Chunk;

typedef struct Cleanup
{
	struct Cleanup *earlier;
	void (*call)(void *);
	void *argument;
} Cleanup;

struct Arena
{
	char *free_space;
	size_t free_size;
	Chunk *first_shared; /* survives a reset, so that scratch work seldom calls the host */
	LIST_HEAD(, Chunk) chunks;
	Cleanup *cleanups;
	size_t charged;
	LIST_HEAD(, Arena) children;
	LIST_ENTRY(Arena) sibling;

	Arena *root;
	void *host_memory; /* these three are used in the root only */
	size_t budget;
	size_t used;
};

static Arena *
arena_blank(void *host_memory)
{
	return memset(host_resize(host_memory, NULL, sizeof(Arena)), 0, sizeof(Arena));
}

Arena *
arena_create(void *host_memory, size_t budget)
{
	Arena *arena = arena_blank(host_memory);

	arena->root = arena;
	arena->host_memory = host_memory;
	arena->budget = budget;
	return arena;
}

Arena *
arena_child(Arena *parent)
{
	Arena *arena = arena_blank(parent->root->host_memory);

	arena->root = parent->root;
	LIST_INSERT_HEAD(&parent->children, arena, sibling);
	return arena;
}

static void
check_budget(const Arena *root, size_t more)
{
	if (more > root->budget - root->used)
		raise_error(ERROR_LIMIT, "Raise sparkimpact.max_memory if the log is genuine.",
					"event log needs more than %zu MB of memory", root->budget / MIB);
}

void
arena_charge(Arena *arena, size_t size)
{
	check_budget(arena->root, size);
	arena->root->used += size;
	arena->charged += size;
}

/* Makes a chunk, or resizes one. */
static Chunk *
chunk_resize(Arena *arena, Chunk *chunk, size_t size)
{
	Arena *root = arena->root;
	size_t old_size = chunk ? chunk->size : 0;
	Chunk *moved;

	if (size > old_size)
		check_budget(root, size - old_size);

	/* The chunk stays linked until the host has succeeded, so that an error can still free it. */
	moved = host_resize(root->host_memory, chunk, sizeof(Chunk) + size);
	if (chunk)
		LIST_REMOVE(moved, link);
	LIST_INSERT_HEAD(&arena->chunks, moved, link);
	moved->size = size;
	root->used += size - old_size;
	return moved;
}

static void
chunk_free(Arena *arena, Chunk *chunk)
{
	arena->root->used -= chunk->size;
	LIST_REMOVE(chunk, link);
	host_release(chunk);
}

static Chunk *
chunk_of(void *block)
{
	return (Chunk *) ((char *) block - offsetof(Chunk, bytes));
}

void
arena_reset(Arena *arena)
{
	Chunk *next;

	while (!LIST_EMPTY(&arena->children))
		arena_destroy(LIST_FIRST(&arena->children)); /* NOLINT(*.Malloc): it unlinks the child */
	for (; arena->cleanups; arena->cleanups = arena->cleanups->earlier)
		arena->cleanups->call(arena->cleanups->argument);
	for (Chunk *chunk = LIST_FIRST(&arena->chunks); chunk; chunk = next)
	{
		next = LIST_NEXT(chunk, link);
		if (chunk != arena->first_shared)
			chunk_free(arena, chunk);
	}
	arena->root->used -= arena->charged;
	arena->charged = 0;
	arena->free_space = arena->first_shared ? arena->first_shared->bytes : NULL;
	arena->free_size = arena->first_shared ? SHARED_CHUNK_SIZE : 0;
}

void
arena_destroy(Arena *arena)
{
	arena->first_shared = NULL;
	arena_reset(arena);
	if (arena != arena->root)
		LIST_REMOVE(arena, sibling);
	host_release(arena);
}

void
arena_defer(Arena *arena, void (*cleanup)(void *), void *argument)
{
	Cleanup *entry = arena_new(arena, Cleanup);

	*entry = (Cleanup){arena->cleanups, cleanup, argument};
	arena->cleanups = entry;
}

static void *
take(Arena *arena, size_t size)
{
	char *block;

	if (size > LARGEST_SHARED)
		return chunk_resize(arena, NULL, size)->bytes;

	size = (size + 7) & ~(size_t) 7;
	if (size >= arena->free_size)
	{
		Chunk *chunk = chunk_resize(arena, NULL, SHARED_CHUNK_SIZE);

		if (!arena->first_shared)
			arena->first_shared = chunk;
		arena->free_space = chunk->bytes;
		arena->free_size = SHARED_CHUNK_SIZE;
	}
	block = arena->free_space;
	arena->free_space += size;
	arena->free_size -= size;
	return block;
}

void *
arena_alloc(Arena *arena, size_t count, size_t size)
{
	size_t total;

	if (__builtin_mul_overflow(count, size, &total))
		total = SIZE_MAX;
	return memset(take(arena, total), 0, total);
}

void *
arena_resize(Arena *arena, void *block, size_t old_size, size_t new_size)
{
	void *moved = NULL;

	if (old_size > LARGEST_SHARED && new_size > LARGEST_SHARED)
		return chunk_resize(arena, chunk_of(block), new_size)->bytes;

	if (new_size > 0)
	{
		moved = new_size <= old_size && old_size <= LARGEST_SHARED ? block : take(arena, new_size);
		if (old_size > 0 && moved != block)
			memcpy(moved, block, old_size < new_size ? old_size : new_size);
	}
	if (old_size > LARGEST_SHARED)
		chunk_free(arena, chunk_of(block));
	return moved;
}
