/* The two ByteSources that need no server: memory, and a file. */
#include "input/source.h"

#include <errno.h>
#include <unistd.h>

#include "input/names.h"

#include "base/number.h"

typedef struct MemorySource
{
	ByteSource source;
	const char *bytes;
} MemorySource;

static size_t
memory_read_at(ByteSource *source, int64_t offset, void *buffer, size_t size)
{
	if (offset >= source->size)
		return 0;
	size = (size_t) smaller((int64_t) size, source->size - offset);
	memcpy(buffer, ((MemorySource *) source)->bytes + offset, size);
	return size;
}

ByteSource *
source_from_memory(Arena *arena, const char *name, Str bytes)
{
	MemorySource *memory = arena_new(arena, MemorySource);

	*memory = (MemorySource){{name, (int64_t) bytes.length, memory_read_at}, bytes.bytes};
	return &memory->source;
}

static size_t
file_read_at(ByteSource *source, int64_t offset, void *buffer, size_t size)
{
	ssize_t count;

	while ((count = pread(((OpenPath *) source)->descriptor, buffer, size, offset)) < 0)
	{
		if (errno != EINTR)
			raise_error(ERROR_FILE, NULL, "could not read file \"%s\": %s", source->name,
						strerror(errno));
		host_check_interrupts();
	}
	return (size_t) count;
}

static void
path_close(void *argument)
{
	OpenPath *file = argument;

	if (file->listing)
		closedir(file->listing);
	else if (file->descriptor >= 0)
		close(file->descriptor);
}

OpenPath *
path_try_open(Arena *arena, const char *path, PathOpener opener)
{
	OpenPath *file = arena_new(arena, OpenPath);

	file->descriptor = -1;
	arena_defer(arena, path_close, file);
	file->descriptor = opener(path);
	if (file->descriptor < 0 || fstat(file->descriptor, &file->status) != 0)
		return NULL;
	file->source = (ByteSource){path, file->status.st_size, file_read_at};
	return file;
}

/* Spark drops the suffix when the application ends, which may be just after the path was listed. */
static OpenPath *
open_renamed(Arena *arena, const char *path, PathOpener opener)
{
	Str final = {path, strlen(path) - strlen(IN_PROGRESS_SUFFIX)};

	return path_try_open(arena, text_copy(arena, final), opener);
}

OpenPath *
path_open(Arena *arena, const char *path, PathOpener opener)
{
	OpenPath *file = path_try_open(arena, path, opener);

	if (!file && errno == ENOENT && name_is_in_progress(path))
		file = open_renamed(arena, path, opener);
	if (!file)
		path_refuse(path);
	if (!S_ISREG(file->status.st_mode) && !S_ISDIR(file->status.st_mode))
		raise_error(ERROR_NO_EVENTS, NULL, "\"%s\" is not a regular file or a directory", path);
	return file;
}

static const char *
hint_for_refusal(const char *path)
{
	if (errno == EACCES)
		return "Spark lets only the owner and the group read its logs. Check that the account "
			   "that runs the server is one of them.";
	if (errno != ENOENT)
		return NULL;
	if (strstr(path, ":/"))
		return "Give a path, not a URL. Copy logs from other storage to a directory first.";
	return "The path is looked up on the database server. Send a file from the client with psql's "
		   "\\lo_import.";
}

void
path_refuse(const char *path)
{
	raise_error(ERROR_FILE, hint_for_refusal(path), "could not open \"%s\": %s", path,
				strerror(errno));
}
