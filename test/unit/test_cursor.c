/* The JSON cursor against jansson, on random documents and with both skippers. */
#include <jansson.h>

#include "events/schema.h"
#include "input/input.h"
#include "support/host.h"
#include "support/random.h"
#include "support/unit.h"

#define DOCUMENTS 3000
#define NESTING 100

static json_t *
random_string(Random *random)
{
	/* What could confuse a skipper, and characters of every length. */
	static const char *const pieces[] = {"\\",
										 "\\\\",
										 "\"",
										 "{",
										 "}",
										 "[",
										 "]",
										 ",",
										 ":",
										 "\n",
										 "\t",
										 "/",
										 "a",
										 "plain words ",
										 "\x01",
										 "\xC3\xA9",
										 "\xE2\x82\xAC",
										 "\xF0\x9F\x94\xA5"};
	TextBuffer text = {.arena = test_arena()};

	for (int64_t left = random_below(random, random_below(random, 4) == 0 ? 90 : 6); left > 0;
		 left--)
		buffer_append(&text, str_of(pieces[random_below(random, array_length(pieces))]));
	return json_string(buffer_text(&text));
}

static json_t *
random_value(Random *random, int depth)
{
	json_t *container;

	switch (random_below(random, depth > 0 ? 9 : 5))
	{
		case 0:
			return json_integer(random_below(random, INT64_MAX) >> random_below(random, 63));
		case 1:
			return json_integer(-random_below(random, 100000));
		case 2:
			return random_below(random, 2) ? json_null() : json_boolean(random_below(random, 2));
		case 3:
			return json_real((double) random_below(random, 1000000) *
							 pow(10, (double) random_below(random, 16) - 8));
		case 4:
			return random_string(random);
		case 5:
		case 6:
			container = json_array();
			for (int64_t left = random_below(random, 6); left > 0; left--)
				json_array_append_new(container, random_value(random, depth - 1));
			return container;
		default:
			container = json_pack("{}");
			for (int64_t left = random_below(random, 6); left > 0; left--)
			{
				json_t *key = random_string(random);

				json_object_set_new(container, json_string_value(key),
									random_value(random, depth - 1));
				json_decref(key);
			}
			return container;
	}
}

/* As a reader hands it over: what follows the line is anything but neutral. */
static Str
padded(Str json)
{
	TextBuffer line = {.arena = test_arena()};

	buffer_append(&line, json);
	buffer_append_char(&line, '\n');
	for (int i = 0; i < LINE_PADDING; i++)
		buffer_append_char(&line, "}]\"\\1"[i % 5]);
	return (Str){line.bytes.items, json.length};
}

static Str
random_text_of(Random *random, json_t *value)
{
	size_t flags = JSON_ENCODE_ANY | (random_below(random, 2) ? JSON_COMPACT : 0) |
				   (random_below(random, 2) ? JSON_ENSURE_ASCII : 0) |
				   (random_below(random, 2) ? JSON_ESCAPE_SLASH : 0);
	char *text = json_dumps(value, flags);
	Str line = padded(str_of(text));

	free(text);
	return line;
}

static void
assert_skips(Cursor *cursor, json_t *expected)
{
	Str skipped = cursor_skip(cursor);
	json_t *found = json_loadb(skipped.bytes, skipped.length, JSON_DECODE_ANY, NULL);

	assert_true(json_equal(found, expected));
	json_decref(found);
}

/* Reads or skips each part of the value, at random. */
static void
assert_reads(Cursor *cursor, json_t *expected, Random *random)
{
	size_t count = 0;
	JsonString key;

	if (random_below(random, 4) == 0 || json_is_null(expected))
		assert_skips(cursor, expected);
	else if (json_is_integer(expected))
		assert_int_equal(cursor_integer(cursor), json_integer_value(expected));
	else if (json_is_real(expected))
		assert_int_equal(cursor_integer(cursor), (int64_t) json_real_value(expected));
	else if (json_is_boolean(expected))
		assert_int_equal(cursor_truth(cursor), json_is_true(expected) ? TRUTH_TRUE : TRUTH_FALSE);
	else if (json_is_string(expected))
		assert_string_equal(json_text(test_arena(), cursor_string(cursor)),
							json_string_value(expected));
	else if (json_is_array(expected))
	{
		assert_true(cursor_enter(cursor, '['));
		for (; cursor_next_element(cursor, count); count++)
			assert_reads(cursor, json_array_get(expected, count), random);
		assert_int_equal(count, json_array_size(expected));
	}
	else
	{
		assert_true(cursor_enter(cursor, '{'));
		for (; cursor_next_member(cursor, count, &key); count++)
			assert_reads(cursor, json_object_get(expected, json_text(test_arena(), key)), random);
		assert_int_equal(count, json_object_size(expected));
	}
}

static bool
is_one_value(Str line, int max_nesting)
{
	Cursor cursor = cursor_open(line, max_nesting);

	cursor_skip(&cursor);
	return cursor_close(&cursor);
}

static void
reads_what_jansson_reads(void **state)
{
	Random random = {1};

	for (int i = 0; i < DOCUMENTS; i++)
	{
		json_t *value = random_value(&random, 4);
		Cursor cursor = cursor_open(random_text_of(&random, value), NESTING);

		assert_reads(&cursor, value, &random);
		assert_true(cursor_close(&cursor));
		json_decref(value);
	}
}

static void
rejects_every_cut_of_an_object(void **state)
{
	Random random = {2};

	for (int i = 0; i < DOCUMENTS / 30; i++)
	{
		json_t *value = json_pack("{so}", "key", random_value(&random, 3));
		Str whole = random_text_of(&random, value);

		for (size_t length = 0; length < whole.length; length++)
			assert_false(is_one_value(padded((Str){whole.bytes, length}), NESTING));
		json_decref(value);
	}
}

static void
stops_at_the_nesting_limit(void **state)
{
	char brackets[2 * NESTING];

	memset(brackets, '[', NESTING);
	memset(brackets + NESTING, ']', NESTING);
	assert_true(is_one_value(padded((Str){brackets, sizeof(brackets)}), NESTING));
	assert_false(is_one_value(padded((Str){brackets, sizeof(brackets)}), NESTING - 1));
}

typedef struct Sample
{
	int64_t number;
	int64_t inner;
	JsonString text;
} Sample;

static Schema inner_schema = SCHEMA(Sample, INTEGER_AT("inner", Sample, inner));
static Schema sample_schema =
	SCHEMA(Sample, INTEGER_AT("number", Sample, number), STRING_AT("text", Sample, text),
		   INLINE_OBJECT("nested", &inner_schema));

/* The schema guesses each key from the object before, so change the keys and their order. */
static void
decodes_members_in_any_order(void **state)
{
	static const char *const keys[] = {
		"number",  "text", "nested",
		"numbers", "tex",  "a key that is too long to be remembered as a guess"};
	Random random = {3};

	for (int i = 0; i < DOCUMENTS; i++)
	{
		json_t *object = json_pack("{}");
		json_t *inner;
		json_t *number;
		Cursor cursor;
		Sample sample;

		for (int64_t left = random_below(&random, 7); left > 0; left--)
		{
			const char *key = keys[random_below(&random, array_length(keys))];

			json_object_set_new(object, key,
								text_is(key, "nested")
									? json_pack("{sisO}", "inner", i, "more", json_true())
									: random_value(&random, 1));
		}
		cursor = cursor_open(random_text_of(&random, object), NESTING);
		assert_true(schema_decode(&sample_schema, &cursor, test_arena(), &sample));
		assert_true(cursor_close(&cursor));

		inner = json_object_get(json_object_get(object, "nested"), "inner");
		number = json_object_get(object, "number");
		assert_int_equal(sample.inner, inner ? i : UNKNOWN);
		if (!json_is_real(number))
			assert_int_equal(sample.number,
							 json_is_integer(number) ? json_integer_value(number) : UNKNOWN);
		assert_true(str_equal(json_unescape(test_arena(), sample.text),
							  str_of(json_string_value(json_object_get(object, "text")))));
		json_decref(object);
	}
}

static const char *
text_of(const char *json)
{
	Cursor cursor = cursor_open(padded(str_of(json)), NESTING);

	return json_text(test_arena(), cursor_string(&cursor));
}

static void
replaces_what_postgres_cannot_hold(void **state)
{
#define FFFD "\xEF\xBF\xBD"
	assert_string_equal(text_of("\"a\\u0000z\""), "a" FFFD "z");
	assert_string_equal(text_of("\"\\ud83dz\\udd25\""), FFFD "z" FFFD);
	assert_string_equal(text_of("\"caf\xE9\""), "caf" FFFD);
}

static void
saturates_huge_integers(void **state)
{
	Cursor cursor =
		cursor_open(padded(str_of("[99999999999999999999,-9223372036854775808,1e400]")), NESTING);
	IntVec values = {0};

	decode_integers(&cursor, test_arena(), &values);
	assert_int_equal(values.count, 3);
	assert_int_equal(values.items[0], INT64_MAX);
	assert_int_equal(values.items[1], -INT64_MAX);
	assert_int_equal(values.items[2], INT64_MAX);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_what_jansson_reads),
		cmocka_unit_test(rejects_every_cut_of_an_object),
		cmocka_unit_test(stops_at_the_nesting_limit),
		cmocka_unit_test(decodes_members_in_any_order),
		cmocka_unit_test(replaces_what_postgres_cannot_hold),
		cmocka_unit_test(saturates_huge_integers),
	};
	int failed = cmocka_run_group_tests_name("fastest skipper", tests, NULL, NULL);

	skipper = portable_skipper;
	return failed + cmocka_run_group_tests_name("portable skipper", tests, NULL, NULL);
}
