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

static inline uint64_t
word_at(const char *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

/* It may read beyond the line, which is padded. A call to memcmp() here costs a tenth more. */
static inline bool
guess_holds(const KeyGuess *guess, const char *at, const char *end)
{
	size_t i = 0;

	if (guess->length - 1 >= (size_t) (end - at))
		return false;
	for (; i + sizeof(uint64_t) < guess->length; i += sizeof(uint64_t))
		if (word_at(at + i) != word_at(guess->bytes + i))
			return false;
	return (word_at(at + i) & guess->last_word_mask) == word_at(guess->bytes + i);
}

static __attribute__((noinline)) bool
parse_member(Schema *schema, Cursor *cursor, size_t position, const Member **member)
{
	const char *start = cursor->at;
	JsonString key;
	size_t length;

	if (!cursor_next_member(cursor, position, &key))
		return false;
	*member = find_member(schema, key);
	length = (size_t) (cursor->at - start);
	if (position < GUESS_COUNT && length <= GUESS_SIZE)
	{
		KeyGuess *guess = &schema->guesses[position];

		*guess = (KeyGuess){.length = length, .member = *member};
		memcpy(guess->bytes, start, length);
		memset(&guess->last_word_mask, 0xFF, (length - 1) % sizeof(uint64_t) + 1);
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

/*
 * The hottest loop there is. A guessed key followed by a plain integer, which is most members,
 * passes without a call and with the position in a register.
 */
static void
decode_members(Schema *schema, Cursor *cursor, Arena *arena, char *target)
{
	const char *at = cursor->at;
	const char *end = cursor->end;
	size_t wanted = schema->member_count;
	const KeyGuess *guess = schema->guesses;

	for (size_t position = 0;; guess += position++ < GUESS_COUNT)
	{
		const Member *member = guess->member;
		int64_t value;

		if (guess_holds(guess, at, end))
			at += guess->length;
		else
		{
			const Member *parsed;

			cursor->at = at;
			if (!parse_member(schema, cursor, position, &parsed))
				return;
			member = parsed;
			at = cursor->at;
		}

		if (!member && json_plain_integer(&at, &value))
			continue;
		if (member && member->kind == MEMBER_INTEGER && json_plain_integer(&at, &value))
			*(int64_t *) (target + member->offset) = value;
		else
		{
			cursor->at = at;
			if (member)
				decode_value(member, cursor, arena, target + member->offset);
			else
				cursor_skip(cursor);
			at = cursor->at;
		}
		if (member && --wanted == 0)
			break;
	}

	/* It has every member that it wants, so the rest can be skipped in one go. */
	cursor->at = at;
	cursor_leave(cursor);
}

bool
schema_decode(Schema *schema, Cursor *cursor, Arena *arena, void *target)
{
	if (!schema->prepared)
		mark_integers_absent(schema, schema->blank);
	schema->prepared = true;
	memcpy(target, schema->blank, schema->size);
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
