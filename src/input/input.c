/* Finds the logs in what a user hands over. */
#include "input/part.h"
#include "input/source.h"

struct Input
{
	Limits limits;
	LogVec logs;
};

Input *
input_open_source(Arena *arena, const Limits *limits, ByteSource *source)
{
	Input *input = arena_new(arena, Input);
	Log *log = vec_add(arena, &input->logs);

	input->limits = *limits;
	log->report.name = source->name;
	vec_push(arena, &log->parts, (Part){.name = source->name, .source = source});
	return input;
}

Input *
input_open_path(Arena *arena, const Limits *limits, const char *path, PathOpener opener)
{
	return input_open_source(arena, limits,
							 &path_open(arena, text_copy(arena, str_of(path)), opener)->source);
}

size_t
input_log_count(const Input *input)
{
	return input->logs.count;
}

LineReader *
input_read_log(Arena *arena, Input *input, size_t index)
{
	return reader_create(arena, &input->limits, &input->logs.items[index]);
}
