/*
 * Decodes a JSON object into a struct, by a table of the members that are wanted.
 *
 * Members may come in any order. Those not in the table are skipped, and those not in the object
 * are left absent: UNKNOWN for an integer, zeroed for anything else.
 */
#ifndef EVENTS_SCHEMA_H
#define EVENTS_SCHEMA_H

#include <stddef.h>

#include "events/cursor.h"

typedef struct Schema Schema;

/* Consumes one value into "field". Whatever it allocates goes in the arena. */
typedef void (*ValueDecoder)(Cursor *cursor, Arena *arena, void *field);

typedef enum MemberKind
{
	MEMBER_INTEGER, /* int64_t */
	MEMBER_TRUTH,	/* Truth */
	MEMBER_STRING,	/* JsonString */
	MEMBER_RAW,		/* Str: the value's own JSON */
	MEMBER_OBJECT,	/* a struct, by the nested schema */
	MEMBER_LIST,	/* a VEC of such structs */
	MEMBER_CUSTOM
} MemberKind;

typedef struct Member
{
	const char *key;
	MemberKind kind;
	size_t offset;
	Schema *nested;
	ValueDecoder decode;
} Member;

#define GUESS_SIZE 48
#define GUESS_COUNT 32

/* The bytes that led up to some member's value last time, from the comma to the colon. */
typedef struct KeyGuess
{
	char bytes[GUESS_SIZE];
	size_t length;
	const Member *member; /* NULL if it is not wanted */
} KeyGuess;

/* Not const: it remembers the order that members came in, which spares most parsing of keys. */
struct Schema
{
	const Member *members;
	size_t member_count;
	size_t size;
	char *blank; /* the struct with every member absent, once "prepared" */
	bool prepared;
	KeyGuess guesses[GUESS_COUNT];
};

/* clang-format off */
#define INTEGER_AT(key, Type, field) {key, MEMBER_INTEGER, offsetof(Type, field)}
#define TRUTH_AT(key, Type, field) {key, MEMBER_TRUTH, offsetof(Type, field)}
#define STRING_AT(key, Type, field) {key, MEMBER_STRING, offsetof(Type, field)}
#define RAW_AT(key, Type, field) {key, MEMBER_RAW, offsetof(Type, field)}
#define OBJECT_AT(key, Type, field, schema) {key, MEMBER_OBJECT, offsetof(Type, field), schema}
#define LIST_AT(key, Type, field, schema) {key, MEMBER_LIST, offsetof(Type, field), schema}
#define CUSTOM_AT(key, Type, field, decode) {key, MEMBER_CUSTOM, offsetof(Type, field), NULL, decode}

/* An object whose members go into the same struct as its parent's. */
#define INLINE_OBJECT(key, schema) {key, MEMBER_OBJECT, 0, schema}

#define SCHEMA(Type, ...) \
	{ \
		.members = (const Member[]){__VA_ARGS__}, \
		.member_count = sizeof((const Member[]){__VA_ARGS__}) / sizeof(Member), \
		.size = sizeof(Type), \
		.blank = (char *) (int64_t[sizeof(Type) / sizeof(int64_t) + 1]){0}, \
	}
/* clang-format on */

/* Fills the whole struct from the value at the cursor. False if that is not an object. */
extern bool schema_decode(Schema *schema, Cursor *cursor, Arena *arena, void *target);

#define MAX_LEAVES 96

/* A value that was read or skipped whole. */
typedef struct Leaf
{
	Str text;
	const Member *member; /* NULL if it was skipped */
	size_t offset;		  /* of its field in the outermost struct */
	int levels_left;
	bool is_rest; /* it is all that follows the last wanted member of an object */
} Leaf;

typedef struct Leaves
{
	const char *target;
	size_t count; /* those beyond MAX_LEAVES are left out */
	Leaf items[MAX_LEAVES];
} Leaves;

/* The same as schema_decode(), and says where each value stood. */
extern bool schema_trace(Schema *schema, Cursor *cursor, Arena *arena, void *target,
						 Leaves *leaves);

/* For the first four kinds of member. */
static inline void
member_decode_scalar(const Member *member, Cursor *cursor, void *field)
{
	if (member->kind == MEMBER_INTEGER)
		*(int64_t *) field = cursor_integer(cursor);
	else if (member->kind == MEMBER_STRING)
		*(JsonString *) field = cursor_string(cursor);
	else if (member->kind == MEMBER_TRUTH)
		*(Truth *) field = cursor_truth(cursor);
	else
		*(Str *) field = cursor_skip(cursor);
}

typedef struct StringPair
{
	JsonString key;
	JsonString value;
} StringPair;

typedef VEC(StringPair) StringPairs;

/* ValueDecoders: an object into StringPairs, and an array into an IntVec. */
extern void decode_string_pairs(Cursor *cursor, Arena *arena, void *field);
extern void decode_integers(Cursor *cursor, Arena *arena, void *field);

#endif
