/* What all of the extension's background processes have in common. */
#ifndef PG_LOAD_BACKGROUND_H
#define PG_LOAD_BACKGROUND_H

#include "pg/compat.h"

#include "postmaster/bgworker.h"

/* "type" is its backend_type in pg_stat_activity. It starts on a primary only, and once. */
extern BackgroundWorker background_describe(const char *type, const char *function);

/* Starts a process that sets our latch when it ends. NULL if there is no slot for one. */
extern BackgroundWorkerHandle *background_start(BackgroundWorker *worker);
extern bool background_has_ended(BackgroundWorkerHandle *handle);

/* The first thing that a process does. */
extern void background_begin(void);

/* Overrides what the database or a role may have set that would not suit the watcher. */
extern void background_set_defaults(void);

/* Until the latch is set or the time is up. */
extern void background_sleep(long ms);

/* Between these two there is a transaction, and a nonatomic SPI connection as in a procedure. */
extern void background_connect_spi(void);
extern void background_disconnect_spi(void);

/* Like SET ROLE, with no check. Needs a transaction. */
extern void background_become(Oid role);

#endif
