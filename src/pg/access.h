/* Which of the server's files the current user may read. */
#ifndef PG_ACCESS_H
#define PG_ACCESS_H

/*
 * A PathOpener. Raises an error unless the user has the privileges of pg_read_server_files or the
 * path resolves inside sparkimpact.log_directories. Never call it as a SECURITY DEFINER.
 */
extern int access_open(const char *path);

/* The same, but a path that is refused gives -1 and EACCES. */
extern int access_try_open(const char *path);

#endif
