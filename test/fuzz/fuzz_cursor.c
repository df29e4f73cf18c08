/* The JSON cursor must read what jansson reads, and both skippers must agree on any bytes. */
#include <jansson.h>

#include "events/cursor.h"
#include "fuzz/fuzz.h"
#include "input/input.h"

/* jansson's own limit. */
#define NESTING 2048

/* In a block of its own, so that reading past the padding is caught. */
static Str
padded(Arena *arena, const uint8_t *data, size_t size)
{
	char *line = arena_array(arena, char, size + 1 + LINE_PADDING);

	memcpy(line, data, size);
	line[size] = '\n';
	for (size_t i = 0; i < LINE_PADDING; i++)
		line[size + 1 + i] = "}]\"\\1"[i % 5];
	return (Str){line, size};
}

static json_t *read_value(Arena *arena, Cursor *cursor);

static json_t *
read_object(Arena *arena, Cursor *cursor)
{
	json_t *object = json_pack("{}");
	JsonString key;

	for (size_t i = 0; cursor_next_member(cursor, i, &key); i++)
	{
		const char *name = json_text(arena, key);

		require(is_storable(name));
		json_object_set_new(object, name, read_value(arena, cursor));
	}
	return object;
}

/* Builds the value through the cursor. Fractions and null come from the span that it skips. */
static json_t *
read_value(Arena *arena, Cursor *cursor)
{
	char first = cursor_peek(cursor);
	Cursor ahead = *cursor;
	json_t *value;
	Str span;

	if (first == '{' && cursor_enter(cursor, '{'))
		return read_object(arena, cursor);
	if (first == '[' && cursor_enter(cursor, '['))
	{
		value = json_array();
		for (size_t i = 0; cursor_next_element(cursor, i); i++)
			json_array_append_new(value, read_value(arena, cursor));
		return value;
	}
	if (first == '"')
	{
		const char *text = json_text(arena, cursor_string(cursor));

		require(is_storable(text));
		return json_string(text);
	}
	if (first == 't' || first == 'f')
		return json_boolean(cursor_truth(cursor) == TRUTH_TRUE);

	span = cursor_skip(&ahead);
	value = json_loadb(span.bytes, span.length, JSON_DECODE_ANY, NULL);
	if (json_is_integer(value) && is_known(json_integer_value(value)))
		json_integer_set(value, cursor_integer(cursor));
	else
		cursor_integer(cursor);
	return value;
}

static void
compare_with_jansson(Arena *arena, Str line)
{
	json_t *expected = json_loadb(line.bytes, line.length, JSON_DECODE_ANY, NULL);
	Cursor reading = cursor_open(line, NESTING);
	Cursor skipping = reading;
	json_t *found = read_value(arena, &reading);

	cursor_skip(&skipping);

	/* jansson passes over a NUL that follows a number. */
	if (expected && !memchr(line.bytes, '\0', line.length))
	{
		require(cursor_close(&reading) && json_equal(found, expected));
		require(cursor_close(&skipping));
	}
	json_decref(expected);
	json_decref(found);
}

static void
compare_skippers(Str line)
{
	const char *after = line.bytes + 1;
	const char *end = line.bytes + line.length;

	if (line.bytes[0] == '"')
		require(skipper.string(after, end) == portable_skipper.string(after, end));
	if (line.bytes[0] == '{' || line.bytes[0] == '[')
		for (int levels = 1; levels < NESTING; levels *= 4)
			require(skipper.container(after, end, line.bytes[0], levels) ==
					portable_skipper.container(after, end, line.bytes[0], levels));
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Arena *arena = arena_create(NULL, GIB);
	Str line = padded(arena, data, size);

	compare_with_jansson(arena, line);
	compare_skippers(line);
	arena_destroy(arena);
	return 0;
}
