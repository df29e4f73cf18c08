/* The background process that keeps the table sources loaded. */
#ifndef PG_LOAD_WATCHER_H
#define PG_LOAD_WATCHER_H

/* Does nothing unless the library is being preloaded. */
extern void watcher_register(void);

#endif
