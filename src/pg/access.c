/*
 * Opens files for those who may read them.
 *
 * Whoever writes logs controls what is inside a log directory, and can change it at any moment. So
 * the kernel is never left to follow a link or a "..": we descend one name at a time from the
 * directory, and start again from the text of each link that we meet. Nothing outside is looked at,
 * so a refusal tells nothing about what exists there.
 */
#include "pg/compat.h"

#include <fcntl.h>
#include <unistd.h>

#include "catalog/pg_authid.h"
#include "miscadmin.h"
#include "storage/fd.h"
#include "utils/acl.h"

#include "pg/access.h"
#include "pg/settings.h"
#include "pg/values.h"

/* Without O_NONBLOCK, opening a FIFO would outlast any timeout. */
#define READ_FLAGS (O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)
#define MAX_LINKS 40

/* A directory that is passed through need not be one that we may list. */
#ifdef O_PATH
#define PASS_FLAGS (O_PATH | O_DIRECTORY | O_CLOEXEC)
#else
#define PASS_FLAGS (READ_FLAGS | O_DIRECTORY)
#endif

typedef struct Descent
{
	const char *root; /* the log directory */
	char *below;	  /* the rest of the path */

	/* Where a link was met: the length of the part of "below" before it, and what follows it. */
	int link_at;
	const char *after_link;
	char target[MAXPGPATH];
} Descent;

/* The administrator's own links are trusted: a directory goes by either of its names. */
static List *
allowed_directories(void)
{
	List *directories = NIL;
	List *configured = settings_log_directories();
	ListCell *cell;

	foreach (cell, configured)
	{
		char resolved[PATH_MAX];

		if (realpath(lfirst(cell), resolved))
			directories = lappend(directories, pstrdup(resolved));
	}
	return list_concat(directories, configured);
}

static bool
find_root(Descent *descent, const List *directories, char *path)
{
	ListCell *cell;

	canonicalize_path(path);
	foreach (cell, directories)
	{
		const char *root = lfirst(cell);

		if (strcmp(root, "/") == 0 ? is_absolute_path(path) : path_is_prefix_of_path(root, path))
		{
			descent->root = root;
			descent->below = path + strlen(root);
			descent->below += descent->below[0] == '/';
			return true;
		}
	}
	return false;
}

/* Opens one name and closes its directory. On failure, "target" is set if the name is a link. */
static int
step_into(int directory, const char *name, int flags, char *target)
{
	int opened = openat(directory, name, flags | O_NOFOLLOW);
	int saved_errno = errno;

	if (opened < 0)
	{
		ssize_t length = readlinkat(directory, name, target, MAXPGPATH);

		target[length > 0 && length < MAXPGPATH ? length : 0] = '\0';
	}
	close(directory);
	errno = saved_errno;
	return opened;
}

/* Nothing here can raise an error, which would leak the descriptor. */
static int
descend(Descent *descent)
{
	char *rest = descent->below;
	int descriptor = BasicOpenFile(descent->root, *rest ? PASS_FLAGS : READ_FLAGS);

	descent->target[0] = '\0';
	while (descriptor >= 0 && rest && *rest)
	{
		char *name = strsep(&rest, "/");

		descriptor = step_into(descriptor, name, rest ? PASS_FLAGS : READ_FLAGS, descent->target);
		descent->link_at = (int) (name - descent->below);
		descent->after_link = rest ? rest : "";
		if (rest)
			rest[-1] = '/';
	}
	return descriptor;
}

static char *
path_through_link(const Descent *descent)
{
	if (is_absolute_path(descent->target))
		return psprintf("%s/%s", descent->target, descent->after_link);
	return psprintf("%s/%.*s%s/%s", descent->root, descent->link_at, descent->below,
					descent->target, descent->after_link);
}

/* Sets "forbidden" in place of errno if the path leads outside. */
static int
open_in_log_directories(const char *path, bool *forbidden)
{
	const List *directories = allowed_directories();
	char *current = pstrdup(path);
	Descent descent;

	for (int links = 0; links <= MAX_LINKS; links++)
	{
		int descriptor;

		*forbidden = !find_root(&descent, directories, current);
		if (*forbidden)
			return -1;
		descriptor = descend(&descent);
		if (descriptor >= 0 || descent.target[0] == '\0')
			return descriptor;
		current = path_through_link(&descent);
	}
	errno = ELOOP;
	return -1;
}

static int
open_if_allowed(const char *path, bool *forbidden)
{
	*forbidden = false;
	if (has_privs_of_role(GetUserId(), ROLE_PG_READ_SERVER_FILES))
		return BasicOpenFile(path, READ_FLAGS);
	return open_in_log_directories(path, forbidden);
}

int
access_open(const char *path)
{
	bool forbidden;
	int descriptor = open_if_allowed(path, &forbidden);

	if (forbidden)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to read \"%s\"", server_string(path)),
				errdetail("Only roles with privileges of the \"pg_read_server_files\" role may "
						  "read outside \"sparkimpact.log_directories\"."),
				errhint("Send the log from the client instead, with psql's \\lo_import."));
	return descriptor;
}

int
access_try_open(const char *path)
{
	bool forbidden;
	int descriptor = open_if_allowed(path, &forbidden);

	if (forbidden)
		errno = EACCES;
	return descriptor;
}
