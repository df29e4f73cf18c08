/* A large object as a source of bytes, read in pieces with the rights of the current user. */
#ifndef PG_LARGE_OBJECT_H
#define PG_LARGE_OBJECT_H

#include "pg/compat.h"

#include "input/input.h"

/* After an error, the end of the transaction closes it. */
extern ByteSource *large_object_open(Oid oid, const char *name);
extern void large_object_close(ByteSource *source);

#endif
