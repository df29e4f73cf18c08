/* Reads inputs to the end, and makes directories of them, for the tests of the input layer. */
#ifndef SUPPORT_READING_H
#define SUPPORT_READING_H

#include "base/number.h"
#include "encode.h"
#include "host.h"
#include "input/input.h"
#include "unit.h"

/* A line that passes for an event, and is told from others by a word. */
#define EVENT(word) "{\"Event\":\"SparkListener" word "\"}\n"

/* The first line of a Databricks part. */
#define DATABRICKS(context, rollover)                                                              \
	"{\"Event\":\"DBCEventLoggingListenerMetadata\",\"Rollover Number\":" #rollover                \
	",\"SparkContext Id\":" #context "}\n"

#define FILES(...) ((const NamedBytes[]){__VA_ARGS__, {0}})

#define assert_refused(statement, error_kind, words)                                               \
	do                                                                                             \
	{                                                                                              \
		assert_true(RAISES(statement));                                                            \
		if (last_error.kind != (error_kind) || !strstr(last_error.message, words))                 \
			fail_msg("error of kind %d: %s", last_error.kind, last_error.message);                 \
	} while (0)

typedef struct Reading
{
	const char *text;  /* each line with its newline, if it had one; a form feed between logs */
	ReadReport report; /* of the last log */
} Reading;

/* What the functions below read with. reading_setup() restores the defaults. */
extern Limits reading_limits;

/* Lasts for one test, within the default memory limit. */
extern Arena *reading_arena;

extern int reading_setup(void **state);
extern int reading_teardown(void **state);

#define reading_test(test) cmocka_unit_test_setup_teardown(test, reading_setup, reading_teardown)

extern Reading read_input(Input *input);
extern Reading read_bytes(Str bytes); /* under the name "log" */
extern Reading read_path(const char *path);

/* Writes the files, and folders for them, into a new directory that lasts for one test. */
extern const char *make_tree(const NamedBytes *files);
extern const char *path_in(const char *folder, const char *name);

extern Str joined(Str first, Str second);
extern Str repeated(Str piece, size_t times);
extern Str gzipped(const char *text);

#endif
