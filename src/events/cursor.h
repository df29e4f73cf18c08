/*
 * A forward-only cursor over one line of JSON. It allocates nothing.
 *
 * What it reads, it checks. What it skips, it checks only for closed strings and balanced brackets,
 * which is what makes it fast. After a fault "failed" is set and every call does nothing, so a
 * decoder need only look at the end.
 */
#ifndef EVENTS_CURSOR_H
#define EVENTS_CURSOR_H

#include "base/number.h"
#include "base/text.h"

typedef struct Cursor
{
	const char *at;
	const char *end;
	int levels_left; /* before the nesting limit */
	bool failed;
} Cursor;

/* A string as it stands between its quotes. Absent, its bytes are NULL. */
typedef struct JsonString
{
	Str raw;
} JsonString;

/* The bytes must be followed by a line ending or NUL, and then by LINE_PADDING readable ones. */
extern Cursor cursor_open(Str json, int max_nesting);

/* Whether all was well and nothing but white space is left. */
extern bool cursor_close(Cursor *cursor);

extern void cursor_fail(Cursor *cursor);

/* The first byte of the next token. */
static inline char
cursor_peek(Cursor *cursor)
{
	while (__builtin_expect((unsigned char) *cursor->at <= ' ', 0) && cursor->at < cursor->end &&
		   is_space(*cursor->at))
		cursor->at++;
	return *cursor->at;
}

/* Each of these consumes one value. One of another type, null included, reads as absent. */
extern Str cursor_skip(Cursor *cursor);
extern int64_t cursor_integer(Cursor *cursor); /* saturates, and drops a fraction */
extern Truth cursor_truth(Cursor *cursor);
extern JsonString cursor_string(Cursor *cursor);

/* Enters an object ('{') or array ('['). If the value is something else, skips it: false. */
extern bool cursor_enter(Cursor *cursor, char bracket);

/*
 * Moves to the value of member or element number "position", which counts from 0. At the end of
 * the container, leaves it and returns false.
 */
extern bool cursor_next_member(Cursor *cursor, size_t position, JsonString *key);
extern bool cursor_next_element(Cursor *cursor, size_t position);

/*
 * The string with its escapes resolved and as valid UTF-8. It may still point into the line, and
 * so have no final NUL.
 */
extern Str json_unescape(Arena *arena, JsonString string);

/* The same as a text of its own; NULL if absent. */
extern const char *json_text(Arena *arena, JsonString string);

#endif
