/* Server values from what a log holds. None raises an error for its content. */
#ifndef PG_VALUES_H
#define PG_VALUES_H

#include "pg/compat.h"

#include "datatype/timestamp.h"
#include "utils/array.h"
#include "utils/jsonb.h"
#include "utils/uuid.h"

#include "base/text.h"

#define POSTGRES_EPOCH_MS ((int64) (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * SECS_PER_DAY * 1000)

/* UTF-8 in the database's encoding, with "?" for what that lacks. May be the same pointer. */
extern const char *server_string(const char *utf8);

/* Elements that are unknown or out of range are NULL. */
extern ArrayType *array_of_integers(const int64_t *values, size_t count);
extern ArrayType *array_of_numbers(const double *values, size_t count);
extern ArrayType *array_of_texts(const TextVec *texts);

/* The same bytes give the same id, and nobody can craft others that do. */
extern pg_uuid_t *uuid_of_bytes(Str bytes);

/* On the server's own epoch, so good for differences only. */
static inline int64_t
timestamp_ms(TimestampTz time)
{
	return time / 1000;
}

/* A jsonb under construction. Start from {0}. */
typedef struct JsonbWriter
{
	JsonbParseState *state;
} JsonbWriter;

extern void jsonb_open(JsonbWriter *writer, JsonbIteratorToken begin);

/* Returns the whole value when the outermost container closes, else NULL. */
extern Jsonb *jsonb_close(JsonbWriter *writer, JsonbIteratorToken end);

/* Each adds a member to the open object. NULL and NAN become a JSON null. */
extern void jsonb_put_text(JsonbWriter *writer, const char *key, const char *value);
extern void jsonb_put_number(JsonbWriter *writer, const char *key, double value);

#endif
