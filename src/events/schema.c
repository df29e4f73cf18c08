/* The one loop that decodes every object. */
#include "events/schema.h"

typedef VEC(char) AnyVec;

static void decode_members(Schema *schema, Cursor *cursor, Arena *arena, char *target);

static void
mark_integers_absent(const Schema *schema, char *target)
{
	for (const Member *member = schema->members; member < schema->members + schema->member_count;
		 member++)
	{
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

	if (guess && guess->length > 0 && guess->length < (size_t) (cursor->end - start) &&
		memcmp(start, guess->bytes, guess->length) == 0)
	{
		cursor->at += guess->length;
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
decode_value(const Member *member, Cursor *cursor, Arena *arena, void *field)
{
	switch (member->kind)
	{
		case MEMBER_INTEGER:
			*(int64_t *) field = cursor_integer(cursor);
			break;
		case MEMBER_TRUTH:
			*(Truth *) field = cursor_truth(cursor);
			break;
		case MEMBER_STRING:
			*(JsonString *) field = cursor_string(cursor);
			break;
		case MEMBER_RAW:
			*(Str *) field = cursor_skip(cursor);
			break;
		case MEMBER_OBJECT:
			if (cursor_enter(cursor, '{'))
				decode_members(member->nested, cursor, arena, field);
			break;
		case MEMBER_LIST:
			decode_list(member->nested, cursor, arena, field);
			break;
		case MEMBER_CUSTOM:
			member->decode(cursor, arena, field);
			break;
	}
}

static void
decode_members(Schema *schema, Cursor *cursor, Arena *arena, char *target)
{
	const Member *member;

	for (size_t position = 0; next_member(schema, cursor, position, &member); position++)
	{
		if (member)
			decode_value(member, cursor, arena, target + member->offset);
		else
			cursor_skip(cursor);
	}
}

bool
schema_decode(Schema *schema, Cursor *cursor, Arena *arena, void *target)
{
	memset(target, 0, schema->size);
	mark_integers_absent(schema, target);
	if (!cursor_enter(cursor, '{'))
		return false;
	decode_members(schema, cursor, arena, target);
	return true;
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
