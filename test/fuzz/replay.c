/* Stands in for libFuzzer: runs a target once on each input of its corpus, as a unit test. */
#include <glob.h>

#include "fuzz/fuzz.h"
#include "support/files.h"
#include "support/unit.h"

static void
run_on_file(const char *path)
{
	Str input = file_read(path);

	print_message("%s\n", path);
	LLVMFuzzerTestOneInput((const uint8_t *) input.bytes, input.length);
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
