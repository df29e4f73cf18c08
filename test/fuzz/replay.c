/* Stands in for libFuzzer: runs a target once on each input of its corpus, as a unit test. */
#include <glob.h>
#include <stdio.h>

#include "fuzz/fuzz.h"
#include "support/unit.h"

static void
run_on_file(const char *path)
{
	static uint8_t data[64 * 1024];
	FILE *file = fopen(path, "rb");
	size_t size;

	assert_non_null(file);
	size = fread(data, 1, sizeof(data), file);
	assert_true(feof(file));
	assert_int_equal(fclose(file), 0);
	print_message("%s\n", path);
	LLVMFuzzerTestOneInput(data, size);
}

static void
the_corpus_passes(void **state)
{
	glob_t inputs;

	assert_int_equal(glob(*state, 0, NULL, &inputs), 0);
	for (size_t i = 0; i < inputs.gl_pathc; i++)
		run_on_file(inputs.gl_pathv[i]);
	globfree(&inputs);
}

/* The program is named fuzz_TARGET. */
int
main(int argc, char **argv)
{
	const char *inputs = text_format(test_arena(), "build/corpus/%s/*", strrchr(argv[0], '_') + 1);
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_prestate(the_corpus_passes, (void *) inputs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
