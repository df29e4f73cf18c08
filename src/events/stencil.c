/* Cuts stencils, and lays them over lines. */
#include "events/stencil.h"

#include "base/digest.h"

/* Room for the bytes between the holes. A task's end needs under half of it. */
#define PATTERN_SIZE 4096

/* A longer value is a hole from the start: task accumulables, above all. */
#define LONGEST_FIXED_VALUE 700

/* What varied in one stage is often fixed in the next, and every hole costs time. */
#define HITS_TO_START_OVER 1024

typedef struct Hole
{
	size_t lead_length; /* of the pattern, since the hole before */
	Leaf leaf;
} Hole;

struct Stencil
{
	Schema *schema;
	uint64_t hits;
	uint64_t misses; /* in a row */

	/* What the values were when it was last cut, and which of them have ever differed. */
	size_t leaf_count;
	Digest digests[MAX_LEAVES];
	bool varies[MAX_LEAVES];

	bool usable;
	size_t hole_count;
	Hole holes[MAX_LEAVES];
	size_t tail_length; /* of the pattern, after the last hole */
	char pattern[PATTERN_SIZE];
	void *decoded; /* the line that it was cut from */
};

Stencil *
stencil_create(Arena *arena, Schema *schema)
{
	Stencil *stencil = arena_new(arena, Stencil);

	stencil->schema = schema;
	stencil->decoded = arena_alloc(arena, 1, schema->size);
	return stencil;
}

static inline void
read_hole(const Leaf *leaf, Cursor *cursor, char *target)
{
	cursor->levels_left = leaf->levels_left;
	if (leaf->member)
		member_decode_scalar(leaf->member, cursor, target + leaf->offset);
	else if (!leaf->is_rest)
		cursor_skip(cursor);
	else if (*cursor->at == ',' || *cursor->at == '}')
		cursor_leave(cursor);
	else
		cursor_fail(cursor); /* the pattern may have matched just the start of a number */
}

static bool
fits(const Stencil *stencil, Cursor *cursor, char *target)
{
	const char *pattern = stencil->pattern;

	memcpy(target, stencil->decoded, stencil->schema->size);
	for (const Hole *hole = stencil->holes; hole < stencil->holes + stencil->hole_count; hole++)
	{
		if (!cursor_take_bytes(cursor, pattern, hole->lead_length))
			return false;
		pattern += hole->lead_length;
		read_hole(&hole->leaf, cursor, target);
	}
	return cursor_take_bytes(cursor, pattern, stencil->tail_length) && !cursor->failed;
}

/* A string that is wanted points into its own line, so it is always read. */
static bool
is_always_a_hole(const Leaf *leaf)
{
	return leaf->text.length > LONGEST_FIXED_VALUE ||
		   (leaf->member &&
			(leaf->member->kind == MEMBER_STRING || leaf->member->kind == MEMBER_RAW));
}

static void
note_what_varies(Stencil *stencil, const Leaves *leaves)
{
	bool same_shape = leaves->count == stencil->leaf_count;

	for (size_t i = 0; i < leaves->count; i++)
	{
		bool always = is_always_a_hole(&leaves->items[i]);
		Digest digest = always ? EMPTY_DIGEST : digest_add(EMPTY_DIGEST, leaves->items[i].text);

		stencil->varies[i] =
			always || (same_shape && (stencil->varies[i] || digest != stencil->digests[i]));
		stencil->digests[i] = digest;
	}
	stencil->leaf_count = leaves->count;
}

static bool
add_to_pattern(Stencil *stencil, size_t *used, Str bytes)
{
	if (bytes.length > PATTERN_SIZE - *used)
		return false;
	memcpy(stencil->pattern + *used, bytes.bytes, bytes.length);
	*used += bytes.length;
	return true;
}

/* False if the line is too large for a stencil. */
static bool
cut(Stencil *stencil, Str line, const Leaves *leaves, const void *decoded)
{
	const char *at = line.bytes;
	size_t used = 0;

	if (leaves->count == MAX_LEAVES)
		return false;
	note_what_varies(stencil, leaves);
	memcpy(stencil->decoded, decoded, stencil->schema->size);
	stencil->hole_count = 0;
	for (size_t i = 0; i < leaves->count; i++)
	{
		const Leaf *leaf = &leaves->items[i];
		Str lead = str_between(at, leaf->text.bytes);

		if (!stencil->varies[i])
			continue;
		if (!add_to_pattern(stencil, &used, lead))
			return false;
		stencil->holes[stencil->hole_count++] = (Hole){lead.length, *leaf};
		at = leaf->text.bytes + leaf->text.length;
	}
	stencil->tail_length = (size_t) (line.bytes + line.length - at);
	return add_to_pattern(stencil, &used, (Str){at, stencil->tail_length});
}

bool
stencil_decode(Stencil *stencil, Cursor *cursor, Arena *scratch, void *target)
{
	Cursor start = *cursor;
	Leaves leaves;

	if (stencil->usable && fits(stencil, cursor, target))
	{
		stencil->misses = 0;
		if (++stencil->hits % HITS_TO_START_OVER == 0)
		{
			stencil->usable = false;
			stencil->leaf_count = 0;
		}
		return true;
	}
	*cursor = start;

	/* Cut anew after 2, 4, 8... misses: not for one odd line, nor often where no two are alike. */
	if (++stencil->misses < 2 || __builtin_popcountll(stencil->misses) != 1)
		return schema_decode(stencil->schema, cursor, scratch, target);
	if (!schema_trace(stencil->schema, cursor, scratch, target, &leaves))
		return false;
	if (!cursor->failed)
		stencil->usable = cut(stencil, str_between(start.at, cursor->at), &leaves, target);
	return true;
}
