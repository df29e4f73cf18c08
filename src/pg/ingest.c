/* Builds the rows of every table from one parse, and hands them to sparkimpact.store_run(). */
#include "pg/ingest.h"

#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "model/identity.h"
#include "pg/rows/rows.h"

SQL_FUNCTION(sparkimpact_ingest);

/* In characters, so that an index entry can hold it. */
#define MAX_JOB_LENGTH 300

/* The arguments of store_run(): one row, and then arrays of rows. */
enum
{
	RUN,
	STAGES,
	QUERIES,
	FINDINGS,
	CONFIGURATIONS,
	CALL_STACKS,
	RELATION_COUNT
};

static const struct
{
	const char *name;
	const RowLayout *layout;
} relations[RELATION_COUNT] = {
	[RUN] = {"runs", &run_rows.layout},
	[STAGES] = {"stages", &stage_rows.layout},
	[QUERIES] = {"queries", &query_rows.layout},
	[FINDINGS] = {"findings", &finding_rows.layout},
	[CONFIGURATIONS] = {"configurations", &configuration_layout},
	[CALL_STACKS] = {"call_stacks", &call_stack_layout},
};

typedef struct RunRows
{
	Oid types[RELATION_COUNT];
	RowWriter *writers[RELATION_COUNT];
} RunRows;

static const Column result_columns[] = {
	COLUMN(IngestResult, run_id),
	COLUMN(IngestResult, status),
	COLUMN(IngestResult, app_name),
	COLUMN(IngestResult, findings),
	{0},
};

/* Leaves the one row of the result in SPI_tuptable, for the caller to read before SPI_finish(). */
static void
select_one_row(const char *query, int count, Oid *types, Datum *values)
{
	SPI_connect();
	if (SPI_execute_with_args(query, count, types, values, NULL, false, 0) != SPI_OK_SELECT ||
		SPI_processed != 1)
		elog(ERROR, "unexpected result from \"%s\"", query);
}

static Datum
selected(int column)
{
	bool is_null;
	Datum value = SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, column, &is_null);

	if (is_null)
		elog(ERROR, "unexpected null in column %d", column);
	return value;
}

static Jsonb *
site_thresholds(void)
{
	Datum thresholds;

	select_one_row("SELECT sparkimpact.site_thresholds()", 0, NULL, NULL);
	thresholds = SPI_datumTransfer(selected(1), false, -1);
	SPI_finish();
	return DatumGetJsonbP(thresholds);
}

static RunRows
build_rows(const Diagnosis *diagnosis, Storing storing)
{
	Oid schema = get_namespace_oid("sparkimpact", false);
	Analysis analysis = {.run = diagnosis->run, .diagnosis = diagnosis, .storing = &storing};
	RunRows rows;

	for (int i = 0; i < RELATION_COUNT; i++)
	{
		rows.types[i] = get_rel_type_id(get_relname_relid(relations[i].name, schema));
		rows.writers[i] = writer_for_type(rows.types[i], relations[i].layout);
	}
	storing.shared =
		shared_create(analysis.run, rows.writers[CONFIGURATIONS], rows.writers[CALL_STACKS]);
	run_rows.write(rows.writers[RUN], &analysis);
	stage_rows.write(rows.writers[STAGES], &analysis);
	query_rows.write(rows.writers[QUERIES], &analysis);
	finding_rows.write(rows.writers[FINDINGS], &analysis);
	return rows;
}

static void
store_rows(Call *call, const RunRows *rows, IngestResult *result)
{
	Oid types[RELATION_COUNT] = {rows->types[RUN]};
	Datum values[RELATION_COUNT] = {writer_only_row(rows->writers[RUN])};

	for (int i = RUN + 1; i < RELATION_COUNT; i++)
	{
		types[i] = get_array_type(rows->types[i]);
		values[i] = writer_array(rows->writers[i]);
	}
	select_one_row("SELECT * FROM sparkimpact.store_run($1, $2, $3, $4, $5, $6)", RELATION_COUNT,
				   types, values);
	result->status = text_copy(call->arena, str_of(TextDatumGetCString(selected(1))));
	result->findings = DatumGetInt32(selected(2));
	SPI_finish();
}

/* Only the result outlasts it, so an archive needs the memory of its largest log. */
static IngestResult *
ingest_log(Call *call, size_t index, const Tuning *tuning, Storing storing)
{
	IngestResult *result = palloc(sizeof(IngestResult));
	Arena *arena = arena_child(call->arena);
	Run *run = run_read(arena, &call->limits, call->input, index);
	Diagnosis *diagnosis = diagnose_run(run, tuning);
	MemoryContext rows_context =
		AllocSetContextCreate(call->context, "sparkimpact rows", ALLOCSET_DEFAULT_SIZES);
	RunRows rows;

	storing.run_id = result->run_id = uuid_of_bytes(run_identity(run));
	result->app_name = text_copy(call->arena, str_of(run->app_name));

	MemoryContextSwitchTo(rows_context);
	rows = build_rows(diagnosis, storing);
	arena_destroy(arena);
	store_rows(call, &rows, result);
	MemoryContextSwitchTo(call->context);
	MemoryContextDelete(rows_context);
	return result;
}

List *
ingest_input(Call *call, const char *job, Jsonb *labels)
{
	Storing storing = {.given_job = job, .given_labels = labels, .thresholds = site_thresholds()};
	const Tuning *tuning = call_parse_thresholds(call, storing.thresholds);
	List *results = NIL;

	for (size_t i = 0; i < input_log_count(call->input); i++)
		results = lappend(results, ingest_log(call, i, tuning, storing));
	return results;
}

static const char *
checked_job(const text *job)
{
	char *name = text_to_cstring(job);
	int length = pg_mbstrlen(name);

	if (length < 1 || length > MAX_JOB_LENGTH)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("job must have 1 to %d characters, not %d", MAX_JOB_LENGTH, length));
	return pg_server_to_any(name, (int) strlen(name), PG_UTF8);
}

static Jsonb *
checked_labels(Jsonb *labels)
{
	if (!JB_ROOT_IS_OBJECT(labels))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("labels must be a JSON object"),
				errhint("For example: {\"team\": \"billing\"}."));
	return labels;
}

Datum
sparkimpact_ingest(PG_FUNCTION_ARGS)
{
	const char *job = PG_ARGISNULL(1) ? NULL : checked_job(PG_GETARG_TEXT_PP(1));
	Jsonb *labels = PG_ARGISNULL(2) ? NULL : checked_labels(PG_GETARG_JSONB_P(2));
	RowWriter *writer = writer_for_result(fcinfo, &(RowLayout){{result_columns}});
	Call *call;
	List *results;
	ListCell *cell;

	/* A load that silently stored nothing would pass for a success. */
	if (PG_ARGISNULL(0))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("log must not be null"));
	PreventCommandIfReadOnly("ingest()");

	call = call_begin();
	call_open_log(call, PG_GETARG_DATUM(0), get_fn_expr_argtype(fcinfo->flinfo, 0));
	results = ingest_input(call, job, labels);
	foreach (cell, results)
	{
		row_begin(writer);
		row_end(writer, ROW_PARTS(lfirst(cell)));
	}
	call_end(call);
	return (Datum) 0;
}
