/* The one loop that decodes every object. */
#include "events/schema.h"

typedef VEC(char) AnyVec;

static void
mark_integers_absent(const Schema *schema, char *target)
{
	for (size_t i = 0; i < schema->member_count; i++)
	{
		const Member *member = &schema->members[i];

		if (member->kind == MEMBER_INTEGER)
			*(int64_t *) (target + member->offset) = UNKNOWN;
		else if (member->kind == MEMBER_OBJECT)
			mark_integers_absent(member->nested, target + member->offset);
	}
}

static const Member *
find_member(const Schema *schema, JsonString key)
{
	for (size_t i = 0; i < schema->member_count; i++)
		if (key.raw.bytes[0] == schema->members[i].key[0] &&
			str_is(key.raw, schema->members[i].key))
			return &schema->members[i];
	return NULL;
}

/* Moves to the next member's value, by the guess if that holds, else parsing and guessing anew. */
static inline bool
next_member(Schema *schema, Cursor *cursor, size_t position, const Member **member)
{
	KeyGuess *guess = position < GUESS_COUNT ? &schema->guesses[position] : NULL;
	const char *start = cursor->at;
	JsonString key;

	if (guess && guess->length > 0 && cursor_take_bytes(cursor, guess->bytes, guess->length))
	{
		*member = guess->member;
		return true;
	}
	if (!cursor_next_member(cursor, position, &key))
		return false;
	*member = find_member(schema, key);
	if (guess && cursor->at - start <= GUESS_SIZE)
	{
		guess->length = (size_t) (cursor->at - start);
		guess->member = *member;
		memcpy(guess->bytes, start, guess->length);
	}
	return true;
}

/* Elements that are not objects are left out. */
static void
decode_list(Schema *schema, Cursor *cursor, Arena *arena, void *field)
{
	AnyVec list = {0};

	if (!cursor_enter(cursor, '['))
		return;
	for (size_t i = 0; cursor_next_element(cursor, i); i++)
	{
		if (list.count == list.capacity)
			list.items = vec_grow(arena, list.items, &list.capacity, list.count + 1, schema->size);
		list.count += schema_decode(schema, cursor, arena, list.items + list.count * schema->size);
	}
	memcpy(field, &list, sizeof(list));
}

static inline void
note_leaf(Leaves *leaves, const char *start, const Cursor *cursor, const Member *member,
		  const char *target, bool is_rest)
{
	if (leaves && leaves->count < MAX_LEAVES)
		leaves->items[leaves->count++] = (Leaf){
			.text = str_between(start, cursor->at),
			.member = member,
			.offset = member ? (size_t) (target - leaves->target) + member->offset : 0,
			.levels_left = cursor->levels_left - is_rest,
			.is_rest = is_rest,
		};
}

/* "leaves" may be NULL. */
static bool
decode_object(Schema *schema, Cursor *cursor, Arena *arena, char *target, Leaves *leaves)
{
	size_t wanted = schema->member_count;
	const Member *member;

	if (!cursor_enter(cursor, '{'))
		return false;
	for (size_t position = 0; next_member(schema, cursor, position, &member); position++)
	{
		const char *start = cursor->at;

		if (!member)
			cursor_skip(cursor);
		else if (member->kind == MEMBER_OBJECT)
			decode_object(member->nested, cursor, arena, target + member->offset, leaves);
		else if (member->kind == MEMBER_LIST)
			decode_list(member->nested, cursor, arena, target + member->offset);
		else if (member->kind == MEMBER_CUSTOM)
			member->decode(cursor, arena, target + member->offset);
		else
			member_decode_scalar(member, cursor, target + member->offset);
		if (!member || member->kind != MEMBER_OBJECT)
			note_leaf(leaves, start, cursor, member, target, false);

		/* With every member that it wants in hand, it skips the rest in one go. */
		if (member && --wanted == 0)
		{
			start = cursor->at;
			cursor_leave(cursor);
			note_leaf(leaves, start, cursor, NULL, target, true);
			break;
		}
	}
	return true;
}

bool
schema_trace(Schema *schema, Cursor *cursor, Arena *arena, void *target, Leaves *leaves)
{
	if (!schema->prepared)
		mark_integers_absent(schema, schema->blank);
	schema->prepared = true;
	memcpy(target, schema->blank, schema->size);
	if (leaves)
	{
		leaves->target = target;
		leaves->count = 0;
	}
	return decode_object(schema, cursor, arena, target, leaves);
}

bool
schema_decode(Schema *schema, Cursor *cursor, Arena *arena, void *target)
{
	return schema_trace(schema, cursor, arena, target, NULL);
}

void
decode_string_pairs(Cursor *cursor, Arena *arena, void *field)
{
	StringPairs *pairs = field;
	StringPair pair;

	if (!cursor_enter(cursor, '{'))
		return;
	for (size_t i = 0; cursor_next_member(cursor, i, &pair.key); i++)
	{
		pair.value = cursor_string(cursor);
		if (pair.value.raw.bytes)
			vec_push(arena, pairs, pair);
	}
}

void
decode_integers(Cursor *cursor, Arena *arena, void *field)
{
	IntVec *values = field;

	if (!cursor_enter(cursor, '['))
		return;
	for (size_t i = 0; cursor_next_element(cursor, i); i++)
	{
		int64_t value = cursor_integer(cursor);

		if (is_known(value))
			vec_push(arena, values, value);
	}
}
