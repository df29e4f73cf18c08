/*
 * Has libzip find the entries of an archive, which are then read straight from the source.
 *
 * A ByteSource may raise an error, so libzip's callback never touches it. The callback serves a
 * window of bytes that we loaded before, and fails on any others. We then load those and try again.
 */
#include "input/zip.h"

#include <zip.h>

#include "base/number.h"
#include "input/names.h"

/* Holds the end record behind the longest comment, and the directory of most archives. */
#define FIRST_TAIL_SIZE (128 * KIB)
#define LOCAL_HEADER_REACH 64

/* libzip parses the directory in one call and outside our budget, so its size must be bounded. */
#define DIRECTORY_BYTES_PER_ENTRY 512

typedef struct ZipReader
{
	Arena *arena;
	const Limits *limits;
	ByteSource *source;
	zip_source_t *callback_source; /* until the archive owns it */
	zip_t *archive;
	zip_error_t error;

	VEC(char) window;
	int64_t window_offset;
	int64_t position;
	int64_t last_read; /* where libzip last tried to read */
	int64_t last_miss; /* and where it last failed to, or UNKNOWN */
} ZipReader;

static zip_int64_t
serve_read(ZipReader *reader, void *data, zip_uint64_t wanted)
{
	int64_t size = smaller((int64_t) wanted, reader->source->size - reader->position);
	int64_t start = reader->position - reader->window_offset;

	reader->last_read = reader->position;
	if (size <= 0)
		return 0;
	if (start < 0 || start + size > (int64_t) reader->window.count)
	{
		reader->last_miss = reader->position;
		zip_error_set(&reader->error, ZIP_ER_READ, 0);
		return -1;
	}
	memcpy(data, reader->window.items + start, (size_t) size);
	reader->position += size;
	return size;
}

static zip_int64_t
serve(void *argument, void *data, zip_uint64_t length, zip_source_cmd_t command)
{
	ZipReader *reader = argument;
	zip_stat_t *status = data;
	int64_t target;

	switch (command)
	{
		case ZIP_SOURCE_READ:
			return serve_read(reader, data, length);
		case ZIP_SOURCE_SEEK:
			target = zip_source_seek_compute_offset(reader->position, reader->source->size, data,
													length, &reader->error);
			reader->position = larger(target, 0);
			return smaller(target, 0);
		case ZIP_SOURCE_TELL:
			return reader->position;
		case ZIP_SOURCE_STAT:
			zip_stat_init(status);
			status->valid = ZIP_STAT_SIZE;
			status->size = reader->source->size;
			return sizeof(*status);
		case ZIP_SOURCE_ERROR:
			return zip_error_to_data(&reader->error, data, length);
		case ZIP_SOURCE_SUPPORTS:
			return ZIP_SOURCE_SUPPORTS_SEEKABLE;
		default:
			return 0;
	}
}

static void
reader_release(void *argument)
{
	ZipReader *reader = argument;

	if (reader->archive)
		zip_discard(reader->archive);
	else
		zip_source_free(reader->callback_source);
}

static _Noreturn void
refuse_damaged(const ZipReader *reader, const char *cause)
{
	raise_error(ERROR_DAMAGED, "Download or copy the archive again.",
				"zip archive \"%s\" is damaged: %s", reader->source->name, cause);
}

static _Noreturn void
refuse_entry_count(const ZipReader *reader)
{
	raise_error(ERROR_LIMIT, "Unpack it, or raise sparkimpact.max_archive_entries.",
				"zip archive \"%s\" lists more than the limit of %d entries allows",
				reader->source->name, reader->limits->max_archive_entries);
}

static void
load_window(ZipReader *reader, int64_t offset, int64_t size)
{
	size = smaller(size, reader->source->size - offset);
	vec_reserve(reader->arena, &reader->window, (size_t) size);
	reader->window_offset = offset;
	reader->window.count = 0;
	while ((int64_t) reader->window.count < size)
	{
		int64_t loaded = (int64_t) reader->window.count;
		size_t count;

		host_check_interrupts();
		count =
			reader->source->read_at(reader->source, offset + loaded, reader->window.items + loaded,
									(size_t) smaller(size - loaded, MIB));
		if (count == 0)
			refuse_damaged(reader, "it shrank while it was read");
		reader->window.count += count;
	}
}

/* Returns libzip's error code. */
static int
try_open(ZipReader *reader)
{
	zip_error_t error;

	zip_error_init(&error);
	reader->last_miss = UNKNOWN;
	if (!reader->callback_source)
		reader->callback_source = zip_source_function_create(serve, reader, &error);
	if (reader->callback_source)
		reader->archive = zip_open_from_source(reader->callback_source, ZIP_RDONLY, &error);
	return zip_error_code_zip(&error);
}

/* All that libzip needs is at the end, so the window grows from there. */
static void
open_archive(ZipReader *reader)
{
	int64_t size = reader->source->size;
	int64_t most =
		FIRST_TAIL_SIZE + (int64_t) reader->limits->max_archive_entries * DIRECTORY_BYTES_PER_ENTRY;
	int64_t tail = FIRST_TAIL_SIZE;
	int code;

	for (;;)
	{
		load_window(reader, larger(0, size - tail), tail);
		code = try_open(reader);
		if (reader->archive)
			return;
		if (!is_known(reader->last_miss))
			break;
		if (size - reader->last_miss > most)
			refuse_entry_count(reader);
		tail = larger(2 * tail, size - reader->last_miss);
	}
	if (code == ZIP_ER_MULTIDISK)
		refuse_damaged(reader, "it is one piece of a split archive");
	refuse_damaged(reader, code == ZIP_ER_NOZIP ? "it is cut off, or has no table of contents"
												: "its table of contents is not valid");
}

/* Where libzip goes for the first byte of the entry, or UNKNOWN if it does not get that far. */
static int64_t
probe_entry(ZipReader *reader, zip_uint64_t index)
{
	zip_file_t *file;
	char byte;

	reader->last_miss = UNKNOWN;
	file = zip_fopen_index(reader->archive, index, ZIP_FL_COMPRESSED);
	if (!file)
		return UNKNOWN;
	reader->last_read = UNKNOWN;
	zip_fread(file, &byte, 1);
	zip_fclose(file);
	return reader->last_read;
}

static int64_t
locate_entry(ZipReader *reader, zip_uint64_t index)
{
	int64_t offset = probe_entry(reader, index);

	if (!is_known(offset) && is_known(reader->last_miss))
	{
		load_window(reader, reader->last_miss, LOCAL_HEADER_REACH);
		offset = probe_entry(reader, index);
	}
	if (!is_known(offset))
		refuse_damaged(reader, "an entry is not where the table of contents says");
	return offset;
}

static ZipEntry
describe_entry(ZipReader *reader, const zip_stat_t *status, const char *name)
{
	if (status->encryption_method != ZIP_EM_NONE)
		raise_error(ERROR_NOT_A_LOG, "Unpack it, or pack it again without a password.",
					"cannot read \"%s\": it is encrypted", name);
	if (status->comp_method != ZIP_CM_STORE && status->comp_method != ZIP_CM_DEFLATE)
		raise_error(ERROR_NOT_A_LOG, "Unpack it, or pack it again with deflate.",
					"cannot read \"%s\": it is packed with zip method %d", name,
					status->comp_method);
	return (ZipEntry){
		.offset = status->comp_size > 0 ? locate_entry(reader, status->index) : 0,
		.stored_size = (int64_t) status->comp_size,
		.crc = status->crc,
		.deflated = status->comp_method == ZIP_CM_DEFLATE,
	};
}

static const char *
entry_path(Arena *arena, const char *archive, const char *name)
{
	char *path = (char *) text_repair(arena, str_of(name));

	/* Some Windows tools write their own separator. */
	for (char *at = path; (at = strchr(at, '\\'));)
		*at = '/';
	return text_format(arena, "%s/%s", archive, path);
}

PartVec
zip_list(Arena *arena, const Limits *limits, ByteSource *source, int layers, int64_t *entries_seen)
{
	Arena *scratch = arena_child(arena);
	ZipReader *reader = arena_new(scratch, ZipReader);
	PartVec parts = {0};
	int64_t count;

	*reader = (ZipReader){.arena = scratch, .limits = limits, .source = source};
	arena_defer(scratch, reader_release, reader);
	open_archive(reader);
	count = zip_get_num_entries(reader->archive, 0);
	*entries_seen += count;
	if (*entries_seen > limits->max_archive_entries)
		refuse_entry_count(reader);

	for (int64_t i = 0; i < count; i++)
	{
		Part part = {.source = source, .in_zip = true, .layers = layers};
		zip_stat_t status;
		NameKind kind;

		host_check_interrupts();
		if (zip_stat_index(reader->archive, i, 0, &status) != 0 ||
			status.comp_size > (zip_uint64_t) source->size)
			refuse_damaged(reader, "its table of contents is not valid");
		part.name = entry_path(arena, source->name, status.name);
		kind = name_kind(path_base(part.name));
		if (kind == NAME_LITTER || kind == NAME_ROLLING_MARKER)
			continue;
		part.entry = describe_entry(reader, &status, part.name);
		vec_push(arena, &parts, part);
	}
	arena_destroy(scratch);
	return parts;
}
