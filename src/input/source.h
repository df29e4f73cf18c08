/* Files and directories, opened through a PathOpener. */
#ifndef INPUT_SOURCE_H
#define INPUT_SOURCE_H

#include <dirent.h>
#include <sys/stat.h>

#include "input/input.h"

/* Closed with the arena that it was opened in. */
typedef struct OpenPath
{
	ByteSource source; /* named by the path */
	int descriptor;
	DIR *listing; /* if set, it owns the descriptor */
	struct stat status;
} OpenPath;

/* NULL, with errno set, if it cannot be opened. */
extern OpenPath *path_try_open(Arena *arena, const char *path, PathOpener opener);

/* Gives a regular file or a directory, or raises an error. */
extern OpenPath *path_open(Arena *arena, const char *path, PathOpener opener);

/* Raises the error that errno describes. */
extern _Noreturn void path_refuse(const char *path);

#endif
