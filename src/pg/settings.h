/* The sparkimpact.* settings. Only a superuser can change them. */
#ifndef PG_SETTINGS_H
#define PG_SETTINGS_H

#include "pg/compat.h"

#include "nodes/pg_list.h"

#include "base/limits.h"

extern void settings_define(void);
extern Limits settings_limits(void);

/* Absolute paths in canonical form, allocated in the current memory context. */
extern List *settings_log_directories(void);

/* The settings that govern reading, as text that another process can apply. */
extern char *settings_save(void);
extern void settings_restore(const char *saved);

/* Empty if the watcher is to do nothing. */
extern const char *settings_watched_database(void);

/* The CALL that applies the site's retention, or NULL if it has set none. */
extern const char *settings_prune_call(void);

#endif
