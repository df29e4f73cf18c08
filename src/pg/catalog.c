/* The SQL functions that tell what this library knows: its detectors, thresholds and columns. */
#include "pg/compat.h"

#include "pg/call.h"
#include "pg/rows/rows.h"

SQL_FUNCTION(sparkimpact_detector_catalog);
SQL_FUNCTION(sparkimpact_check_thresholds);
SQL_FUNCTION(sparkimpact_listed_columns);

typedef struct ListedColumn
{
	const char *row_type;
	const char *column_name;
} ListedColumn;

Datum
sparkimpact_detector_catalog(PG_FUNCTION_ARGS)
{
	Call *call = call_begin();

	write_detectors(writer_for_result(fcinfo, &detector_layout), call->arena);
	call_end(call);
	return (Datum) 0;
}

Datum
sparkimpact_check_thresholds(PG_FUNCTION_ARGS)
{
	Call *call = call_begin();

	call_parse_thresholds(call, PG_GETARG_JSONB_P(0));
	call_end(call);
	PG_RETURN_BOOL(true);
}

static void
list_columns(RowWriter *writer, const char *row_type, const RowLayout *layout)
{
	for (int part = 0; part < MAX_ROW_PARTS && layout->parts[part]; part++)
		for (const Column *column = layout->parts[part]; column->name; column++)
		{
			ListedColumn row = {row_type, column->name};

			row_begin(writer);
			row_end(writer, ROW_PARTS(&row));
		}
}

/* A misspelt column would just be NULL, so a test declares this and compares it with the types. */
Datum
sparkimpact_listed_columns(PG_FUNCTION_ARGS)
{
	static const Column columns[] = {
		COLUMN(ListedColumn, row_type), COLUMN(ListedColumn, column_name), {0}};
	RowWriter *writer = writer_for_result(fcinfo, &(RowLayout){{columns}});

	list_columns(writer, "runs", &run_rows.layout);
	list_columns(writer, "stages", &stage_rows.layout);
	list_columns(writer, "queries", &query_rows.layout);
	list_columns(writer, "findings", &finding_rows.layout);
	list_columns(writer, "task_attempt", &task_rows.layout);
	list_columns(writer, "executor_summary", &executor_rows.layout);
	list_columns(writer, "prediction", &prediction_layout);
	list_columns(writer, "detector", &detector_layout);
	return (Datum) 0;
}
