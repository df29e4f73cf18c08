/* Tells which event a line is, and has it decoded. */
#include "events/decoders.h"

typedef struct EventType
{
	Str name;
	EventKind kind;
	Schema *schema;
} EventType;

#define NAMED(literal)                                                                             \
	{                                                                                              \
		literal, sizeof(literal) - 1                                                               \
	}
#define CORE(name) NAMED("SparkListener" name)
#define SQL(name) NAMED("org.apache.spark.sql.execution.ui.SparkListener" name)

/* Even an event that is not wanted is walked, so that a broken one is counted. */
static Schema no_members = {.blank = (char[1]){0}};

/* Commonest first. */
static const EventType event_types[] = {
	{CORE("TaskEnd"), EVENT_TASK_END, &task_end_schema},
	{CORE("TaskStart"), EVENT_IGNORED, &no_members},
	{CORE("BlockUpdated"), EVENT_BLOCK_UPDATED, &block_updated_schema},
	{CORE("StageExecutorMetrics"), EVENT_STAGE_EXECUTOR_METRICS, &stage_executor_metrics_schema},
	{CORE("StageSubmitted"), EVENT_STAGE_SUBMITTED, &stage_schema},
	{CORE("StageCompleted"), EVENT_STAGE_COMPLETED, &stage_schema},
	{CORE("JobStart"), EVENT_JOB_START, &job_start_schema},
	{CORE("JobEnd"), EVENT_JOB_END, &job_end_schema},
	{SQL("SQLAdaptiveExecutionUpdate"), EVENT_SQL_PLAN_UPDATE, &sql_plan_update_schema},
	{SQL("DriverAccumUpdates"), EVENT_SQL_DRIVER_VALUES, &sql_driver_values_schema},
	{SQL("SQLExecutionStart"), EVENT_SQL_START, &sql_start_schema},
	{SQL("SQLExecutionEnd"), EVENT_SQL_END, &sql_end_schema},
	{CORE("ExecutorAdded"), EVENT_EXECUTOR_ADDED, &executor_schema},
	{CORE("ExecutorRemoved"), EVENT_EXECUTOR_REMOVED, &executor_schema},
	{CORE("EnvironmentUpdate"), EVENT_ENVIRONMENT, &environment_schema},
	{CORE("ApplicationStart"), EVENT_APPLICATION_START, &application_schema},
	{CORE("ApplicationEnd"), EVENT_APPLICATION_END, &application_schema},
	{CORE("LogStart"), EVENT_LOG_START, &log_start_schema},
	{NAMED("DBCEventLoggingListenerMetadata"), EVENT_DATABRICKS_METADATA, &log_start_schema},
};

/* Spark writes this member first, but a tool that sorts keys does not. */
static Str
event_name(Cursor cursor)
{
	static const char usual_start[] = "{\"Event\":";
	JsonString key;

	if (str_starts_with(str_between(cursor.at, cursor.end), usual_start))
	{
		cursor.at += strlen(usual_start);
		return cursor_string(&cursor).raw;
	}
	if (cursor_enter(&cursor, '{'))
		for (size_t i = 0; cursor_next_member(&cursor, i, &key); i++)
		{
			if (str_is(key.raw, "Event"))
				return cursor_string(&cursor).raw;
			cursor_skip(&cursor);
		}
	return (Str){0};
}

/* For some families of events it matters only that they occur. */
static EventKind
family_of(Str name)
{
	if (str_find(name, "StreamingQueryListener$"))
		return EVENT_STREAMING;
	if (str_find(name, "SparkListenerConnect") || str_find(name, "SparkListenerThriftServer"))
		return EVENT_SERVER_SESSION;
	return EVENT_IGNORED;
}

static EventType
event_type(Str name)
{
	for (size_t i = 0; i < array_length(event_types); i++)
		if (str_equal(name, event_types[i].name))
			return event_types[i];
	return (EventType){name, family_of(name), &no_members};
}

void
event_decode(Arena *scratch, Str line, int max_nesting, Event *event)
{
	Cursor cursor = cursor_open(line, max_nesting);
	Str name = event_name(cursor);
	EventType type = event_type(name);

	event->kind = EVENT_BROKEN;
	if (name.bytes && schema_decode(type.schema, &cursor, scratch, &event->task) &&
		cursor_close(&cursor))
		event->kind = type.kind;
}
