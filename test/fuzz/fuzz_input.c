/* Feeds arbitrary bytes to the codec framings, the zip reader and the line splitter. */
#include "fuzz/fuzz.h"
#include "input/input.h"

static void
check_line(Str line, const Limits *limits)
{
	require(line.length > 0 && (int64_t) line.length <= limits->max_line_size);
	require(memchr(line.bytes, '\n', line.length + 1) == line.bytes + line.length);
	(void) ((const volatile char *) line.bytes)[line.length + LINE_PADDING];
}

static void
read_every_log(Arena *arena, const Limits *limits, Str bytes)
{
	Input *input = input_open_source(arena, limits, source_from_memory(arena, "fuzz", bytes));

	for (size_t i = 0; i < input_log_count(input); i++)
	{
		LineReader *reader = input_read_log(arena, input, i);
		Str line;
		bool unterminated;

		while (reader_next_line(reader, &line, &unterminated))
			check_line(line, limits);
	}
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Limits limits = DEFAULT_LIMITS;
	Arena *arena;

	/* Small enough for short inputs to reach them. */
	limits.max_line_size = 100 * KIB;
	limits.max_decoded_size = 2 * MIB;
	limits.max_archive_entries = 50;
	limits.max_memory = 64 * MIB;
	arena = arena_create(NULL, (size_t) limits.max_memory);
	(void) RAISES(read_every_log(arena, &limits, (Str){(const char *) data, size}));
	arena_destroy(arena);
	return 0;
}
