/* A stencil must give just what its schema gives, whatever lines come and in whatever order. */
#include "events/stencil.h"
#include "input/input.h"
#include "support/host.h"
#include "support/random.h"
#include "support/unit.h"

#define NESTING 3

typedef struct Sample
{
	int64_t id;
	int64_t inner;
	Truth flag;
	JsonString name;
} Sample;

static Schema inner_schema = SCHEMA(Sample, INTEGER_AT("inner", Sample, inner));
static Schema schema =
	SCHEMA(Sample, INTEGER_AT("id", Sample, id), STRING_AT("name", Sample, name),
		   TRUTH_AT("flag", Sample, flag), INLINE_OBJECT("nested", &inner_schema),
		   INTEGER_AT("never", Sample, id));

/* Mostly the usual value, so that it is taken for fixed, and now and then another. */
static const char *
vary(Random *random, int64_t odds, const char *usual)
{
	static const char *const others[] = {
		"12",	  "123",		  "12.5", "-1", "null",			 "true",
		"\"12\"", "\"a\\\"}\"",	  "[]",	  "{}", "{\"inner\":4}", "{\"a\":{\"b\":{}}}",
		"",		  "1,\"more\":2", "[",	  "\""};

	return random_below(random, odds) > 0 ? usual
										  : others[random_below(random, array_length(others))];
}

static Str
random_line(Random *random, int64_t odds)
{
	Arena *arena = test_arena();
	const char *inner = vary(random, odds, "12");
	const char *nested = vary(
		random, odds,
		text_format(arena, "{\"inner\":%s,\"rest\":%d}", inner, (int) random_below(random, 3)));
	const char *id = vary(random, odds, "1");
	const char *unwanted = vary(random, odds, "[1,2]");
	const char *name = vary(random, odds, "\"x\"");
	const char *flag = vary(random, odds, "false");
	const char *line =
		text_format(arena, "{\"id\":%s,\"unwanted\":%s,\"name\":%s,\"nested\":%s,\"flag\":%s}\n%*s",
					id, unwanted, name, nested, flag, LINE_PADDING, "");

	return (Str){line, strcspn(line, "\n")};
}

static void
agrees_with_its_schema(void **state)
{
	Random random = {1};

	for (int64_t odds = 2; odds < 200; odds += 9)
	{
		Stencil *stencil = stencil_create(test_arena(), &schema);

		for (int i = 0; i < 3000; i++)
		{
			Cursor by_schema = cursor_open(random_line(&random, odds), NESTING);
			Cursor by_stencil = by_schema;
			Sample expected;
			Sample found;

			schema_decode(&schema, &by_schema, test_arena(), &expected);
			stencil_decode(stencil, &by_stencil, test_arena(), &found);
			assert_int_equal(cursor_close(&by_stencil), cursor_close(&by_schema));
			if (by_schema.failed)
				continue;
			assert_int_equal(found.id, expected.id);
			assert_int_equal(found.inner, expected.inner);
			assert_int_equal(found.flag, expected.flag);
			assert_ptr_equal(found.name.raw.bytes, expected.name.raw.bytes);
			assert_int_equal(found.name.raw.length, expected.name.raw.length);
		}
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(agrees_with_its_schema),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
