/* Analyses logs and stores their runs, in the current transaction. */
#ifndef PG_INGEST_H
#define PG_INGEST_H

#include "pg/call.h"

#include "nodes/pg_list.h"
#include "utils/uuid.h"

typedef struct IngestResult
{
	const pg_uuid_t *run_id;
	const char *status; /* "added", "replaced" or "unchanged" */
	const char *app_name;
	int64_t findings;
} IngestResult;

/*
 * Stores every log of the call's open input, and returns a list of IngestResult that lasts as long
 * as the call. "job" is UTF-8 or NULL, and "labels" an object or NULL. Needs an active snapshot.
 */
extern List *ingest_input(Call *call, const char *job, Jsonb *labels);

#endif
