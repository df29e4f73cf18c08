/* Whole files, on stdio. */
#include "files.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "host.h"

Str
file_read(const char *path)
{
	FILE *file = fopen(path, "rb");
	struct stat status;
	char *bytes;

	if (!file || fstat(fileno(file), &status) != 0)
		err(EXIT_FAILURE, "%s", path);
	bytes = arena_alloc(test_arena(), (size_t) status.st_size + 1, 1);
	if (fread(bytes, 1, (size_t) status.st_size, file) != (size_t) status.st_size ||
		fclose(file) != 0)
		err(EXIT_FAILURE, "%s", path);
	return (Str){bytes, (size_t) status.st_size};
}

void
file_write(const char *path, Str bytes)
{
	FILE *file = fopen(path, "wb");

	if (!file || (bytes.length > 0 && fwrite(bytes.bytes, bytes.length, 1, file) != 1) ||
		fclose(file) != 0)
		err(EXIT_FAILURE, "%s", path);
}
