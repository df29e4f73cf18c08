/* The aggregate find_shifts(): collects the runs of a job and says where they changed for good. */
#include "pg/compat.h"

#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "history/series.h"
#include "pg/call.h"
#include "pg/row_writer.h"

SQL_FUNCTION(sparkimpact_shifts_add_run);
SQL_FUNCTION(sparkimpact_shifts_final);

#define USUAL_RUN_COUNT 64

/* Runs that are closer together in all say nothing about how often the job runs. */
#define LEAST_SPAN_OF_SCHEDULE (23 * MS_PER_HOUR)

enum
{
	ARG_STATE,
	ARG_OF_FIXES,
	ARG_RUN_ID,
	ARG_START_TIME,
	ARG_FIGURES, /* one for each Measure */
	ARG_MARKS = ARG_FIGURES + MEASURE_COUNT
};

typedef struct Collected
{
	bool of_fixes;
	Series runs; /* in any order, and not in an arena */
} Collected;

typedef struct ShiftRow
{
	const pg_uuid_t *last_run_before;
	const pg_uuid_t *first_run_after;
	const pg_uuid_t *earlier_run;
	const pg_uuid_t *example_before;
	const pg_uuid_t *example_after;
	const pg_uuid_t *later_run;
	int64_t before_since;
	int64_t since;
	int64_t latest;
	int64_t runs_before;
	int64_t runs_after;
	int64_t runs_since;
	double runs_per_week;
} ShiftRow;

static const RowLayout layout = {{
	(const Column[]){
		COLUMN(ShiftRow, last_run_before),
		COLUMN(ShiftRow, first_run_after),
		COLUMN(ShiftRow, earlier_run),
		COLUMN(ShiftRow, example_before),
		COLUMN(ShiftRow, example_after),
		COLUMN(ShiftRow, later_run),
		COLUMN(ShiftRow, before_since),
		COLUMN(ShiftRow, since),
		COLUMN(ShiftRow, latest),
		COLUMN(ShiftRow, runs_before),
		COLUMN(ShiftRow, runs_after),
		COLUMN(ShiftRow, runs_since),
		COLUMN(ShiftRow, runs_per_week),
		{0},
	},
	(const Column[]){
		COLUMN_AS("before_ms", Shift, usual_before[MEASURE_DURATION]),
		COLUMN_AS("after_ms", Shift, usual_after[MEASURE_DURATION]),
		COLUMN_AS("before_core_hours", Shift, usual_before[MEASURE_CORE_HOURS]),
		COLUMN_AS("after_core_hours", Shift, usual_after[MEASURE_CORE_HOURS]),
		COLUMN_AS("before_input_bytes", Shift, usual_before[MEASURE_INPUT]),
		COLUMN_AS("after_input_bytes", Shift, usual_after[MEASURE_INPUT]),
		COLUMN_AS("duration_noise", Shift, noise[MEASURE_DURATION]),
		COLUMN_AS("core_hours_noise", Shift, noise[MEASURE_CORE_HOURS]),
		COLUMN_AS("duration_rose", Shift, stepped_up[MEASURE_DURATION]),
		COLUMN_AS("core_hours_rose", Shift, stepped_up[MEASURE_CORE_HOURS]),
		COLUMN(Shift, is_growth),
		COLUMN(Shift, is_gradual),
		COLUMN(Shift, gone_marks),
		{0},
	},
}};

static PastRun *
add_run(Collected *collected)
{
	Series *runs = &collected->runs;

	if (runs->count == runs->capacity)
	{
		runs->capacity *= 2;
		runs->items = repalloc(runs->items, runs->capacity * sizeof(PastRun));
	}
	return &runs->items[runs->count++];
}

static void
read_run(FunctionCallInfo fcinfo, PastRun *run)
{
	*run = (PastRun){.start_ms =
						 timestamp_ms(PG_GETARG_TIMESTAMPTZ(ARG_START_TIME)) + POSTGRES_EPOCH_MS};
	memcpy(run->id, PG_GETARG_UUID_P(ARG_RUN_ID), UUID_LEN);
	for (Measure m = 0; m < MEASURE_COUNT; m++)
		run->figures[m] = PG_ARGISNULL(ARG_FIGURES + m) ? NAN : PG_GETARG_FLOAT8(ARG_FIGURES + m);
}

static void
read_marks(FunctionCallInfo fcinfo, PastRun *run)
{
	ArrayType *marks = PG_GETARG_ARRAYTYPE_P_COPY(ARG_MARKS);

	/* NULL elements take no room, so this leaves them out. */
	run->marks = (const int32_t *) ARR_DATA_PTR(marks);
	run->mark_count = (VARSIZE(marks) - ARR_DATA_OFFSET(marks)) / sizeof(int32_t);
}

Datum
sparkimpact_shifts_add_run(PG_FUNCTION_ARGS)
{
	Collected *collected = PG_ARGISNULL(ARG_STATE) ? NULL : (void *) PG_GETARG_POINTER(ARG_STATE);
	MemoryContext context;

	if (!AggCheckCallContext(fcinfo, &context))
		elog(ERROR, "shifts_add_run called outside an aggregate");
	context = MemoryContextSwitchTo(context);
	if (!collected)
	{
		collected = palloc(sizeof(Collected));
		collected->of_fixes = !PG_ARGISNULL(ARG_OF_FIXES) && PG_GETARG_BOOL(ARG_OF_FIXES);
		collected->runs = (Series){palloc(USUAL_RUN_COUNT * sizeof(PastRun)), 0, USUAL_RUN_COUNT};
	}
	if (!PG_ARGISNULL(ARG_RUN_ID) && !PG_ARGISNULL(ARG_START_TIME))
	{
		PastRun *run = add_run(collected);

		read_run(fcinfo, run);
		if (collected->of_fixes && !PG_ARGISNULL(ARG_MARKS))
			read_marks(fcinfo, run);
	}
	MemoryContextSwitchTo(context);
	PG_RETURN_POINTER(collected);
}

/* The id breaks ties, so that the answer does not depend on where rows are stored. */
static int
compare_runs(const void *first, const void *second)
{
	const PastRun *a = first;
	const PastRun *b = second;

	if (a->start_ms != b->start_ms)
		return a->start_ms < b->start_ms ? -1 : 1;
	return memcmp(a->id, b->id, UUID_LEN);
}

/* They come latest first, so that once reversed they need no sorting. */
static Series
oldest_first(Arena *arena, const Series *runs)
{
	Series series = {arena_array(arena, PastRun, runs->count), runs->count, runs->count};

	for (size_t i = 0; i < runs->count; i++)
		series.items[i] = runs->items[runs->count - 1 - i];
	qsort(series.items, series.count, sizeof(PastRun), compare_runs);
	return series;
}

/* NULL beyond either end. */
static const pg_uuid_t *
id_at(const Series *series, size_t index)
{
	return index < series->count ? (const pg_uuid_t *) series->items[index].id : NULL;
}

static void
write_shift(RowWriter *writer, const Series *series, const Shift *shift)
{
	double span_ms = (double) (vec_last(series)->start_ms - series->items[0].start_ms);
	ShiftRow row = {
		.last_run_before = id_at(series, shift->before.end - 1),
		.first_run_after = id_at(series, shift->before.end),
		.earlier_run = id_at(series, shift->example_before - 1),
		.example_before = id_at(series, shift->example_before),
		.example_after = id_at(series, shift->example_after),
		.later_run = id_at(series, shift->example_after + 1),
		.before_since = series->items[shift->before.first].start_ms,
		.since = series->items[shift->before.end].start_ms,
		.latest = vec_last(series)->start_ms,
		.runs_before = (int64_t) stretch_length(shift->before),
		.runs_after = (int64_t) stretch_length(shift->after),
		.runs_since = (int64_t) (series->count - shift->before.end),
		.runs_per_week = span_ms >= LEAST_SPAN_OF_SCHEDULE
							 ? (double) (series->count - 1) * MS_PER_WEEK / span_ms
							 : NAN,
	};

	row_begin(writer);
	row_end(writer, ROW_PARTS(&row, shift));
}

Datum
sparkimpact_shifts_final(PG_FUNCTION_ARGS)
{
	const Collected *collected = (const void *) PG_GETARG_POINTER(0);
	Call *call = call_begin();
	Series series = oldest_first(call->arena, &collected->runs);
	ShiftList shifts = collected->of_fixes ? find_fixes(call->arena, &series)
										   : find_regression(call->arena, &series);
	Datum result = (Datum) 0;

	if (shifts.count > 0)
	{
		Oid row_type = get_element_type(get_func_rettype(fcinfo->flinfo->fn_oid));
		RowWriter *writer = writer_for_type(row_type, &layout);

		vec_foreach (shift, &shifts)
			write_shift(writer, &series, shift);
		MemoryContextSwitchTo(call->caller_context);
		result = writer_array(writer);
	}
	fcinfo->isnull = shifts.count == 0;
	call_end(call);
	return result;
}
