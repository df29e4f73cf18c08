/* The grammar of JSON, as far as the cursor reads it. */
#include "events/cursor.h"

#include <stdlib.h>

#include "events/skip.h"

/* More could overflow. */
#define SAFE_DIGITS 18

#define VALUES_PER_INTERRUPT_CHECK 1024

Cursor
cursor_open(Str json, int max_nesting)
{
	return (Cursor){.at = json.bytes, .end = json.bytes + json.length, .levels_left = max_nesting};
}

bool
cursor_close(Cursor *cursor)
{
	cursor_peek(cursor);
	return !cursor->failed && cursor->at == cursor->end;
}

/* The byte at the end starts no token, so whatever is tried next fails as well. */
void
cursor_fail(Cursor *cursor)
{
	cursor->failed = true;
	cursor->at = cursor->end;
}

static bool
take(Cursor *cursor, char token)
{
	if (cursor_peek(cursor) != token)
		return false;
	cursor->at++;
	return true;
}

static void
expect(Cursor *cursor, char token)
{
	if (!take(cursor, token))
		cursor_fail(cursor);
}

static inline void
expect_word(Cursor *cursor, const char *word)
{
	if (memcmp(cursor->at, word, strlen(word)) == 0)
		cursor->at += strlen(word);
	else
		cursor_fail(cursor);
}

static void
move_past(Cursor *cursor, const char *closing)
{
	if (closing)
		cursor->at = closing + 1;
	else
		cursor_fail(cursor);
}

/* Spark writes none of these, but a tool that re-serialises a log may: 1.7e12, 42.0. */
static __attribute__((noinline)) int64_t
read_unusual_number(Cursor *cursor, const char *digits_end)
{
	const char *start = cursor->at;
	int64_t exact = str_to_integer(str_between(start, digits_end));
	char *after;
	double value = strtod(start, &after);

	cursor->at = after;
	return after == digits_end && is_known(exact) ? exact : as_integer(value);
}

static inline int64_t
read_number(Cursor *cursor)
{
	bool negative = *cursor->at == '-';
	const char *digits = cursor->at + negative;
	const char *at = digits;
	uint64_t value = 0;

	for (; is_digit(*at); at++)
		value = value * 10 + (uint64_t) (*at - '0');
	if (at == digits)
	{
		cursor_fail(cursor);
		return UNKNOWN;
	}
	if (*at == '.' || to_lower(*at) == 'e' || at - digits > SAFE_DIGITS)
		return read_unusual_number(cursor, at);
	cursor->at = at;
	return negative ? -(int64_t) value : (int64_t) value;
}

Str
cursor_skip(Cursor *cursor)
{
	char first = cursor_peek(cursor);
	const char *start = cursor->at;

	if (is_digit(first) || first == '-')
		read_number(cursor);
	else if (first == '"')
		move_past(cursor, skipper.string(start + 1, cursor->end));
	else if ((first == '{' || first == '[') && cursor->levels_left > 0)
		move_past(cursor, skipper.container(start + 1, cursor->end, cursor->levels_left));
	else if (first == 'f')
		expect_word(cursor, "false");
	else if (first == 't')
		expect_word(cursor, "true");
	else
		expect_word(cursor, "null");
	return str_between(start, cursor->at);
}

int64_t
cursor_integer(Cursor *cursor)
{
	char first = cursor_peek(cursor);

	if (is_digit(first) || first == '-')
		return read_number(cursor);
	cursor_skip(cursor);
	return UNKNOWN;
}

Truth
cursor_truth(Cursor *cursor)
{
	char first = *cursor_skip(cursor).bytes;

	if (first == 't')
		return TRUTH_TRUE;
	return first == 'f' ? TRUTH_FALSE : TRUTH_UNKNOWN;
}

JsonString
cursor_string(Cursor *cursor)
{
	Str value = cursor_skip(cursor);

	if (cursor->failed || value.bytes[0] != '"')
		return (JsonString){0};
	return (JsonString){{value.bytes + 1, value.length - 2}};
}

bool
cursor_enter(Cursor *cursor, char bracket)
{
	if (cursor->levels_left > 0 && take(cursor, bracket))
	{
		cursor->levels_left--;
		return true;
	}
	cursor_skip(cursor);
	return false;
}

static inline bool
next_value(Cursor *cursor, size_t position, char closing)
{
	if (take(cursor, closing))
	{
		cursor->levels_left++;
		return false;
	}
	if (position > 0)
		expect(cursor, ',');
	if ((position + 1) % VALUES_PER_INTERRUPT_CHECK == 0)
		host_check_interrupts();
	return !cursor->failed;
}

bool
cursor_next_member(Cursor *cursor, size_t position, JsonString *key)
{
	if (!next_value(cursor, position, '}'))
		return false;
	*key = cursor_string(cursor);
	if (!key->raw.bytes)
		cursor_fail(cursor);
	expect(cursor, ':');
	return !cursor->failed;
}

bool
cursor_next_element(Cursor *cursor, size_t position)
{
	return next_value(cursor, position, ']');
}
