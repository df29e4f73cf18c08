/*
 * Hands out logs, and loads each in a transaction of its own.
 *
 * A load then holds the locks of one log at a time. The commits do not wait for the disk: a run
 * and its row in ingest_log are lost together or not at all, and the commit that ends the pass
 * waits for them all.
 */
#include "pg/load/queue.h"

#include "access/xact.h"
#include "commands/extension.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "pg/settings.h"
#include "pg/statement.h"

/* Copies to the end of what is used of the segment, and returns where that was. */
static size_t
append(LoadQueue *queue, size_t *used, const void *bytes, size_t size)
{
	size_t offset = *used;

	memcpy(queue_at(queue, offset), bytes, size);
	*used += size;
	return offset;
}

dsm_segment *
queue_create(const Pass *pass)
{
	const char *settings = settings_save();
	size_t used = offsetof(LoadQueue, logs) + pass->due.count * sizeof(QueuedLog);
	size_t size = used + VARSIZE(pass->labels) + strlen(settings) + 1;
	dsm_segment *segment;
	LoadQueue *queue;

	vec_foreach (log, &pass->due)
		size += strlen(log->path) + 1;
	segment = dsm_create(size, 0);
	queue = dsm_segment_address(segment);
	*queue = (LoadQueue){
		.database = MyDatabaseId, .login_role = GetAuthenticatedUserId(), .role = GetUserId()};
	pg_atomic_init_u32(&queue->next, 0);
	pg_atomic_init_u32(&queue->logs_done, 0);
	pg_atomic_init_u64(&queue->bytes_done, 0);

	/* The labels come first, as they need to be aligned. */
	queue->labels_offset = append(queue, &used, pass->labels, VARSIZE(pass->labels));
	queue->settings_offset = append(queue, &used, settings, strlen(settings) + 1);
	vec_foreach (log, &pass->due)
	{
		queue->logs[queue->count++] = (QueuedLog){
			.log = *log, .path_offset = append(queue, &used, log->path, strlen(log->path) + 1)};
		queue->bytes += log->size;
	}
	dsm_pin_mapping(segment);
	return segment;
}

QueuedLog *
queue_take(LoadQueue *queue)
{
	uint32 index = pg_atomic_fetch_add_u32(&queue->next, 1);

	return index < queue->count ? &queue->logs[index] : NULL;
}

static void
set_for_transaction(const char *name, const char *value)
{
	set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL, true, 0, false);
}

void
load_commit(void)
{
	SPI_commit();

	/* Loads of the same run wait for each other, and must then see what the other stored. */
	if (XactIsoLevel != XACT_READ_COMMITTED)
		set_for_transaction("transaction_isolation", "read committed");
}

static void
open_path(Call *call, const ListedLog *log, void *context)
{
	call_open_log(call, CStringGetTextDatum(log->path), TEXTOID);
}

void
queue_load(LoadQueue *queue, QueuedLog *queued)
{
	MemoryContext context = CurrentMemoryContext;
	Jsonb *labels = queue_at(queue, queue->labels_offset);
	ListedLog log = queued->log;

	CHECK_FOR_INTERRUPTS();
	log.path = queue_at(queue, queued->path_offset);
	if (log.suspect)
	{
		MemoryContextSwitchTo(CurTransactionContext);
		load_log_announce(&log, labels);
		ForceSyncCommit();
		MemoryContextSwitchTo(context);
		load_commit();
	}
	MemoryContextSwitchTo(CurTransactionContext);

	/* A commit across the nodes of Citus is only atomic if its record is on disk. */
	if (!OidIsValid(get_extension_oid("citus", true)))
		set_for_transaction("synchronous_commit", "off");
	load_log(&log, labels, open_path, NULL);
	MemoryContextSwitchTo(context);
	load_commit();

	queued->done = true;
	pg_atomic_fetch_add_u32(&queue->logs_done, 1);
	pg_atomic_fetch_add_u64(&queue->bytes_done, log.size);
}
