/*
 * A fast path for events that come by the million, and differ only in a few values.
 *
 * A stencil is an earlier line with holes where values have been seen to vary. A line that fits is
 * decoded by comparing the bytes between the holes and reading just the holes. Any other is decoded
 * by its schema, from which the stencil is cut in the first place, so the result is always the
 * same.
 */
#ifndef EVENTS_STENCIL_H
#define EVENTS_STENCIL_H

#include "events/schema.h"

typedef struct Stencil Stencil;

/* The schema, and those nested in it, must have no list and no custom member. */
extern Stencil *stencil_create(Arena *arena, Schema *schema);

/* As schema_decode(), for a cursor at the start of a line. */
extern bool stencil_decode(Stencil *stencil, Cursor *cursor, Arena *scratch, void *target);

#endif
