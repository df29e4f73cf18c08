/* Events about executors and the blocks that they hold. */
#include "events/decoders.h"

/* clang-format off */
static Schema executor_info = SCHEMA(ExecutorEvent,
	STRING_AT("Host", ExecutorEvent, host),
	INTEGER_AT("Total Cores", ExecutorEvent, total_cores),
	INTEGER_AT("Resource Profile Id", ExecutorEvent, resource_profile_id));

Schema executor_schema = SCHEMA(ExecutorEvent,
	INTEGER_AT("Timestamp", ExecutorEvent, timestamp),
	STRING_AT("Executor ID", ExecutorEvent, executor_id),
	INLINE_OBJECT("Executor Info", &executor_info),
	STRING_AT("Removed Reason", ExecutorEvent, removed_reason));

static Schema executor_metrics = SCHEMA(ExecutorEvent,
	INTEGER_AT("JVMHeapMemory", ExecutorEvent, heap_memory),
	INTEGER_AT("OnHeapStorageMemory", ExecutorEvent, on_heap_storage),
	INTEGER_AT("OffHeapStorageMemory", ExecutorEvent, off_heap_storage));

Schema stage_executor_metrics_schema = SCHEMA(ExecutorEvent,
	STRING_AT("Executor ID", ExecutorEvent, executor_id),
	INTEGER_AT("Stage ID", ExecutorEvent, stage_id),
	INTEGER_AT("Stage Attempt ID", ExecutorEvent, stage_attempt),
	INLINE_OBJECT("Executor Metrics", &executor_metrics));

Schema storage_level_schema = SCHEMA(StorageLevel,
	TRUTH_AT("Use Disk", StorageLevel, use_disk),
	TRUTH_AT("Use Memory", StorageLevel, use_memory),
	INTEGER_AT("Replication", StorageLevel, replication));

static Schema block_manager = SCHEMA(BlockEvent,
	STRING_AT("Executor ID", BlockEvent, executor_id));

static Schema block_info = SCHEMA(BlockEvent,
	INLINE_OBJECT("Block Manager ID", &block_manager),
	STRING_AT("Block ID", BlockEvent, block_id),
	OBJECT_AT("Storage Level", BlockEvent, level, &storage_level_schema),
	INTEGER_AT("Memory Size", BlockEvent, memory_size),
	INTEGER_AT("Disk Size", BlockEvent, disk_size));

Schema block_updated_schema = SCHEMA(BlockEvent,
	INLINE_OBJECT("Block Updated Info", &block_info));
/* clang-format on */
