/*
 * A settings table reaches C as an argument, an array of its rows, so that the code also runs on
 * the workers of a sharded cluster. What is built from it lasts while the argument stays the same.
 */
#ifndef PG_FLEET_SETTINGS_CACHE_H
#define PG_FLEET_SETTINGS_CACHE_H

#include "pg/compat.h"

#include "access/htup.h"

/* Runs in a memory context that lasts as long as its result. No row is NULL. */
typedef void *(*SettingsBuilder)(const HeapTupleHeader *rows, int count);

/* Uses fn_extra. */
extern void *settings_cached(FmgrInfo *caller, Datum array, SettingsBuilder build);

/* Raises an error for a NULL. */
extern Datum settings_field(HeapTupleHeader row, const char *name);

#endif
