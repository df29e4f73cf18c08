/* Finds the logs in what a user hands over. */
#include <errno.h>

#include "base/number.h"
#include "base/units.h"
#include "input/codec.h"
#include "input/layout.h"
#include "input/names.h"
#include "input/source.h"
#include "input/walk.h"
#include "input/zip.h"

/* An archive within another layer must be held in memory, and may take this share of it. */
#define NESTED_ARCHIVE_SHARE 4

/* A directory with more files than this around its log is taken for one of many logs. */
#define MOST_LOOSE_FILES 16

struct Input
{
	Arena *arena;
	Limits limits;
	LogVec logs;
	int64_t entries_seen;

	/* The first file passed over for its format, which is the news if there is nothing else. */
	const char *unsupported_name;
	const char *unsupported_format;
};

/* A search below a directory. */
typedef struct Search
{
	Input *input;
	const char *root;
	PathOpener opener;
	PartVec loose_files;
	size_t belonging_together; /* how many logs are the root's own, or a Databricks cluster's */
} Search;

static void add_archive(Input *input, const Part *part, Stream *stream);

/* Returns whether the file has a place in a log. An archive adds its own logs instead. */
static bool
inspect(Input *input, Candidate *candidate)
{
	const char *name = path_base(candidate->part.name);
	NameKind kind = name_kind(name);
	Stream *stream;
	const char *format;
	bool wanted;

	if (kind == NAME_ROLLING_PART)
		return true;
	stream = part_open(input->arena, &input->limits, &candidate->part);
	if (kind == NAME_OTHER && format_is_zip(stream))
	{
		add_archive(input, &candidate->part, stream);
		return false;
	}
	format = format_unsupported(stream);
	if (format && name_is_application(name))
		format_refuse(candidate->part.name, format);
	if (format && !input->unsupported_format)
	{
		input->unsupported_name = candidate->part.name;
		input->unsupported_format = format;
	}
	stream_require(stream, STREAM_STEP);
	wanted = !format && candidate_inspect(candidate, stream_unread(stream));

	/* What is named as a part is read whatever it holds, so that its faults come to light. */
	wanted |= kind != NAME_OTHER && (stream->produced > 0 || stream->decoding->truncated);
	part_close(stream);
	return wanted;
}

static void
add_files(Input *input, const PartVec *files)
{
	CandidateVec candidates = {0};

	vec_foreach (file, files)
	{
		Candidate candidate = {*file, UNKNOWN, UNKNOWN};

		host_check_interrupts();
		if (inspect(input, &candidate))
			vec_push(input->arena, &candidates, candidate);
	}
	layout_group(input->arena, &candidates, &input->logs);
}

/* The stream stays open, and holds the bytes. */
static ByteSource *
hold_in_memory(Input *input, const Part *part, Stream *stream)
{
	int64_t most = input->limits.max_memory / NESTED_ARCHIVE_SHARE;

	if (stream_require(stream, (size_t) most + 1))
		raise_error(ERROR_LIMIT, "Unpack the outer layer, or raise sparkimpact.max_memory.",
					"zip archive \"%s\" is itself packed, and larger than %s", part->name,
					format_bytes(input->arena, (double) most));
	return source_from_memory(input->arena, part->name, stream_unread(stream));
}

static void
add_archive(Input *input, const Part *part, Stream *stream)
{
	ByteSource *source;
	PartVec files;

	host_check_stack();
	decoding_enter_layer(stream->decoding);
	source = stream->encoded || !part->source ? hold_in_memory(input, part, stream) : part->source;
	files = zip_list(input->arena, &input->limits, source, stream->decoding->layers,
					 &input->entries_seen);
	add_files(input, &files);
}

static void
add_source(Input *input, ByteSource *source)
{
	Part part = {.name = source->name, .source = source};
	Stream *stream = part_open(input->arena, &input->limits, &part);
	Log *log;

	if (format_is_zip(stream))
	{
		add_archive(input, &part, stream);
		return;
	}
	part.opened = stream;
	log = vec_add(input->arena, &input->logs);
	log->report.name = source->name;
	vec_push(input->arena, &log->parts, part);
}

static void
add_path(Input *input, PartVec *files, const char *path, PathOpener opener)
{
	vec_push(input->arena, files,
			 (Part){.name = text_copy(input->arena, str_of(path)), .opener = opener});
}

static void
add_directory(Input *input, const FoundLog *found, PathOpener opener)
{
	PartVec files = {0};

	if (found->parts.count == 0)
		raise_error(ERROR_NOT_A_LOG, "Spark may not have written anything yet.",
					"event log \"%s\" is empty: it has a status file but no events", found->path);
	input->entries_seen += (int64_t) found->parts.count;
	if (input->entries_seen > input->limits.max_archive_entries)
		raise_error(ERROR_LIMIT, "Raise sparkimpact.max_archive_entries if the log is genuine.",
					"directory \"%s\" has more than %d parts", found->path,
					input->limits.max_archive_entries);
	vec_foreach (path, &found->parts)
		add_path(input, &files, *path, opener);
	add_files(input, &files);
}

static _Noreturn void
refuse_several(const char *path)
{
	raise_error(ERROR_NOT_A_LOG, "Use CALL sparkimpact.ingest_directory() to load every log in it.",
				"directory \"%s\" is not a single event log", path);
}

static bool
note_found(const FoundLog *found, void *context)
{
	Search *search = context;
	Input *input = search->input;
	size_t logs_before = input->logs.count;
	bool is_root = strlen(found->path) <= strlen(search->root);

	if (found->kind == FOUND_UNREADABLE)
	{
		errno = found->error;
		path_refuse(found->path);
	}
	if (found->kind == FOUND_FILE)
		add_path(input, &search->loose_files, found->path, search->opener);
	else if (found->parts.count > 0 || is_root)
		add_directory(input, found, search->opener);
	if (is_root || found->kind == FOUND_DATABRICKS)
		search->belonging_together += input->logs.count - logs_before;
	if (search->loose_files.count > MOST_LOOSE_FILES ||
		input->logs.count > search->belonging_together + 1)
		refuse_several(search->root);
	return !is_root;
}

/* A directory may be a log, or have just one below it, or be the folder of a Databricks cluster. */
static void
add_tree(Input *input, const char *root, PathOpener opener)
{
	Search search = {.input = input, .root = root, .opener = opener};

	walk_logs(input->arena, root, opener, note_found, &search);
	add_files(input, &search.loose_files);
	if (input->logs.count > 1 && input->logs.count > search.belonging_together)
		refuse_several(root);
}

static Input *
input_create(Arena *arena, const Limits *limits)
{
	Input *input = arena_new(arena, Input);

	*input = (Input){.arena = arena, .limits = *limits};
	return input;
}

static Input *
input_checked(Input *input, const char *name)
{
	if (input->logs.count > 0)
		return input;
	if (input->unsupported_format)
		format_refuse(input->unsupported_name, input->unsupported_format);
	raise_error(ERROR_NO_EVENTS, NULL, "\"%s\" holds no Spark event log", name);
}

Input *
input_open_source(Arena *arena, const Limits *limits, ByteSource *source)
{
	Input *input = input_create(arena, limits);

	add_source(input, source);
	return input_checked(input, source->name);
}

Input *
input_open_parts(Arena *arena, const Limits *limits, const char *path, const SourceVec *sources)
{
	PartVec files = {0};
	Input *input;

	if (sources->count == 1 && text_is(sources->items[0]->name, path))
		return input_open_source(arena, limits, sources->items[0]);
	input = input_create(arena, limits);
	vec_foreach (source, sources)
		vec_push(arena, &files, (Part){.name = (*source)->name, .source = *source});
	add_files(input, &files);
	return input_checked(input, path);
}

Input *
input_open_path(Arena *arena, const Limits *limits, const char *path, PathOpener opener)
{
	OpenPath *opened = path_open(arena, text_copy(arena, str_of(path)), opener);
	Input *input = input_create(arena, limits);

	if (S_ISDIR(opened->status.st_mode))
		add_tree(input, path, opener);
	else
		add_source(input, &opened->source);
	return input_checked(input, path);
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
