/*
 * The aggregate tally(): sums the parts of runs (their fixes, their call sites) by id.
 *
 * It answers what unnest() and GROUP BY would, without a row for each of millions of parts. So any
 * range can be added up from the runs themselves, and no summary has to be kept in step with them.
 *
 * The state is one flat bytea, as Citus computes on its workers only those aggregates whose state
 * it can send. So a state may also be made up by a user, and nothing in it is trusted.
 */
#include "pg/compat.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"
#include "utils/uuid.h"

#include "pg/fleet/price_list.h"

#define MAX_FIGURES 16

enum
{
	ARG_STATE,
	ARG_IDS,
	ARG_FIGURES,
	ARG_PRICED_PAIRS,
	ARG_PER_CORE_HOUR,
	ARG_PER_GIB_HOUR,
	ARG_START_TIME,
	ARG_RUN_ID
};

typedef struct Sighting
{
	TimestampTz start_time;
	pg_uuid_t run_id;
	int32 position;
} Sighting;

/* Parts are numbered from 1, and double as the buckets of a hash table of themselves. */
typedef struct Part
{
	pg_uuid_t id;
	uint32 bucket; /* the newest part whose id hashes to this place, or 0 */
	uint32 older;  /* the next part in the bucket that this one is in, or 0 */
	int32 runs;
	int32 measured_runs;
	int32 priced_runs;
	uint32 counted_run; /* the last run to be counted, since one run can repeat an id */
	TimestampTz first_seen;
	Sighting last;
	double sums[FLEXIBLE_ARRAY_MEMBER]; /* the figures, then the costs; NAN until one is known */
} Part;

/* Runs of thousands of jobs arrive mixed, so a group's parts lie side by side for the cache. */
typedef struct Tally
{
	int32 varlena_header;
	uint32 figure_count;
	uint32 cost_count;
	uint32 run_count;
	uint32 part_count;
	uint32 capacity;
	double parts[FLEXIBLE_ARRAY_MEMBER];
} Tally;

static void
require_shape(bool fits)
{
	if (!fits)
		ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
				errmsg("figures do not match their ids"),
				errdetail("Each id needs the same number of figures, at most %d, two of them for "
						  "each priced pair, and none null.",
						  MAX_FIGURES));
}

static size_t
sum_count(const Tally *tally)
{
	return (size_t) tally->figure_count + tally->cost_count;
}

static size_t
part_size(const Tally *tally)
{
	return sizeof(Part) + sizeof(double) * sum_count(tally);
}

static Part *
part_at(const Tally *tally, uint32 number)
{
	return (Part *) ((char *) tally->parts + part_size(tally) * (number - 1));
}

static Tally *
tally_checked(void *state)
{
	Tally *tally = state;

	require_shape(VARSIZE(tally) >= sizeof(Tally) && tally->figure_count <= MAX_FIGURES &&
				  tally->cost_count >= 1 && tally->cost_count <= tally->figure_count / 2 &&
				  tally->capacity > 0 && tally->part_count <= tally->capacity &&
				  VARSIZE(tally) == sizeof(Tally) + part_size(tally) * tally->capacity);
	return tally;
}

/* The state of the aggregate, which may be changed in place. NULL before the first run. */
static Tally *
tally_in_progress(FunctionCallInfo fcinfo)
{
	if (!AggCheckCallContext(fcinfo, NULL))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("only the aggregate tally() may call this function"));
	return PG_ARGISNULL(ARG_STATE) ? NULL : tally_checked(PG_GETARG_BYTEA_P(ARG_STATE));
}

static Tally *
tally_create(uint32 figure_count, uint32 cost_count, uint32 capacity)
{
	Tally header = {.figure_count = figure_count, .cost_count = cost_count, .capacity = capacity};
	Tally *tally;
	size_t size;

	require_shape(figure_count <= MAX_FIGURES && cost_count <= MAX_FIGURES);
	size = sizeof(Tally) + part_size(&header) * capacity;
	tally = palloc0(size);
	*tally = header;
	SET_VARSIZE(tally, size);
	return tally_checked(tally);
}

static uint32 *
tally_bucket(const Tally *tally, const pg_uuid_t *id)
{
	uint64 hash = hash_bytes(id->data, UUID_LEN);

	return &part_at(tally, 1 + (uint32) (hash * tally->capacity >> 32))->bucket;
}

static Part *
tally_find(const Tally *tally, const pg_uuid_t *id)
{
	uint32 newest = tally->part_count;

	for (uint32 number = *tally_bucket(tally, id); number >= 1 && number <= newest;)
	{
		Part *part = part_at(tally, number);

		if (memcmp(&part->id, id, UUID_LEN) == 0)
			return part;
		newest = number - 1;
		number = part->older;
	}
	return NULL;
}

/* There must be room. */
static Part *
tally_append(Tally *tally, const pg_uuid_t *id)
{
	uint32 *bucket = tally_bucket(tally, id);
	Part *part = part_at(tally, ++tally->part_count);

	*part = (Part){.id = *id,
				   .bucket = part->bucket,
				   .older = *bucket,
				   .first_seen = DT_NOEND,
				   .last.start_time = DT_NOBEGIN};
	*bucket = tally->part_count;
	for (size_t i = 0; i < sum_count(tally); i++)
		part->sums[i] = NAN;
	return part;
}

static bool
is_later(const Sighting *a, const Sighting *b)
{
	if (a->start_time != b->start_time)
		return a->start_time > b->start_time;
	return memcmp(&a->run_id, &b->run_id, UUID_LEN) > 0;
}

static void
add_known(double *sum, double value)
{
	if (!isnan(value))
		*sum = isnan(*sum) ? value : *sum + value;
}

static void
part_see(Part *part, TimestampTz first_seen, const Sighting *last)
{
	part->first_seen = Min(part->first_seen, first_seen);
	if (is_later(last, &part->last))
		part->last = *last;
}

static void
part_absorb(const Tally *tally, Part *part, const Part *other)
{
	part->runs += other->runs;
	part->measured_runs += other->measured_runs;
	part->priced_runs += other->priced_runs;
	part_see(part, other->first_seen, &other->last);
	for (size_t i = 0; i < sum_count(tally); i++)
		add_known(&part->sums[i], other->sums[i]);
}

/* The executor moves a new state to where it lasts, and frees the old one. */
static Tally *
tally_grown(const Tally *tally)
{
	Tally *grown = tally_create(tally->figure_count, tally->cost_count, tally->capacity * 2);

	grown->run_count = tally->run_count;
	for (uint32 number = 1; number <= tally->part_count; number++)
	{
		const Part *old = part_at(tally, number);
		Part *part = tally_append(grown, &old->id);

		part_absorb(grown, part, old);
		part->counted_run = old->counted_run;
	}
	return grown;
}

/* The runs of a job mostly list the same ids in the same order, so that place is tried first. */
static Part *
tally_part(Tally **tally, const pg_uuid_t *id, uint32 position)
{
	Part *part = position <= (*tally)->part_count ? part_at(*tally, position) : NULL;

	CHECK_FOR_INTERRUPTS();
	if (!part || memcmp(&part->id, id, UUID_LEN) != 0)
		part = tally_find(*tally, id);
	if (part)
		return part;
	if ((*tally)->part_count == (*tally)->capacity)
		*tally = tally_grown(*tally);
	return tally_append(*tally, id);
}

static void
part_add(const Tally *tally, Part *part, const double *figures, const Price *price,
		 const Sighting *seen)
{
	double *costs = part->sums + tally->figure_count;

	for (size_t i = 0; i < tally->figure_count; i++)
		add_known(&part->sums[i], figures[i]);
	for (size_t i = 0; i < tally->cost_count; i++)
		add_known(&costs[i], price_cost(price, figures[2 * i], figures[2 * i + 1]));

	if (part->counted_run == tally->run_count)
		return;
	part->counted_run = tally->run_count;
	part->runs++;
	part->measured_runs += !isnan(figures[0]);
	part->priced_runs += !isnan(price_cost(price, figures[0], figures[1]));
	part_see(part, seen->start_time, seen);
}

static Tally *
tally_add_run(Tally *tally, FunctionCallInfo fcinfo)
{
	ArrayType *ids = PG_GETARG_ARRAYTYPE_P(ARG_IDS);
	ArrayType *figures = PG_GETARG_ARRAYTYPE_P(ARG_FIGURES);
	uint32 priced_pairs = PG_GETARG_UINT32(ARG_PRICED_PAIRS);
	bool is_priced = !PG_ARGISNULL(ARG_PER_CORE_HOUR) && !PG_ARGISNULL(ARG_PER_GIB_HOUR);
	Price price = {.per_core_hour = is_priced ? PG_GETARG_FLOAT8(ARG_PER_CORE_HOUR) : 0,
				   .per_gib_hour = is_priced ? PG_GETARG_FLOAT8(ARG_PER_GIB_HOUR) : 0};
	Sighting seen = {PG_GETARG_TIMESTAMPTZ(ARG_START_TIME), *PG_GETARG_UUID_P(ARG_RUN_ID), 0};
	const double *row = (const double *) ARR_DATA_PTR(figures);

	if (ARR_NDIM(ids) == 0)
		return tally;
	require_shape(ARR_NDIM(ids) == 1 && ARR_NDIM(figures) == 2 && !ARR_HASNULL(ids) &&
				  !ARR_HASNULL(figures) && ARR_DIMS(figures)[0] == ARR_DIMS(ids)[0]);
	if (!tally)
		tally = tally_create(ARR_DIMS(figures)[1], priced_pairs, ARR_DIMS(ids)[0]);
	require_shape(tally->figure_count == (uint32) ARR_DIMS(figures)[1] &&
				  tally->cost_count == priced_pairs);

	tally->run_count++;
	for (int i = 0; i < ARR_DIMS(ids)[0]; i++, row += tally->figure_count)
	{
		Part *part = tally_part(&tally, (const pg_uuid_t *) ARR_DATA_PTR(ids) + i, i + 1);

		seen.position = i + 1;
		part_add(tally, part, row, is_priced ? &price : NULL, &seen);
	}
	return tally;
}

SQL_FUNCTION(sparkimpact_tally_step);

Datum
sparkimpact_tally_step(PG_FUNCTION_ARGS)
{
	Tally *tally = tally_in_progress(fcinfo);

	if (!PG_ARGISNULL(ARG_IDS) && !PG_ARGISNULL(ARG_FIGURES) && !PG_ARGISNULL(ARG_PRICED_PAIRS) &&
		!PG_ARGISNULL(ARG_START_TIME) && !PG_ARGISNULL(ARG_RUN_ID))
		tally = tally_add_run(tally, fcinfo);
	if (!tally)
		PG_RETURN_NULL();
	PG_RETURN_POINTER(tally);
}

SQL_FUNCTION(sparkimpact_tally_combine);

Datum
sparkimpact_tally_combine(PG_FUNCTION_ARGS)
{
	Tally *tally = tally_in_progress(fcinfo);

	/* A copy, as a bytea in a row is not aligned for doubles. */
	const Tally *other = tally_checked(PG_GETARG_BYTEA_P_COPY(1));

	require_shape(tally->figure_count == other->figure_count &&
				  tally->cost_count == other->cost_count);
	for (uint32 number = 1; number <= other->part_count; number++)
	{
		const Part *addend = part_at(other, number);
		Part *part = tally_part(&tally, &addend->id, number);

		part_absorb(tally, part, addend);
	}
	PG_RETURN_POINTER(tally);
}

static Datum
array_of_known(const double *numbers, int count)
{
	Datum values[MAX_FIGURES];
	bool nulls[MAX_FIGURES];
	int first = 1;

	for (int i = 0; i < count; i++)
	{
		values[i] = Float8GetDatum(numbers[i]);
		nulls[i] = isnan(numbers[i]);
	}
	return PointerGetDatum(construct_md_array(values, nulls, 1, &count, &first, FLOAT8OID,
											  sizeof(float8), FLOAT8PASSBYVAL, TYPALIGN_DOUBLE));
}

/* In the order of the fields of the type part_total. */
static Datum
part_total(const Tally *tally, const Part *part, TupleDesc type)
{
	Datum values[] = {UUIDPGetDatum(&part->id),
					  Int32GetDatum(part->runs),
					  Int32GetDatum(part->measured_runs),
					  Int32GetDatum(part->priced_runs),
					  TimestampTzGetDatum(part->first_seen),
					  TimestampTzGetDatum(part->last.start_time),
					  UUIDPGetDatum(&part->last.run_id),
					  Int32GetDatum(part->last.position),
					  array_of_known(part->sums, (int) tally->figure_count),
					  array_of_known(part->sums + tally->figure_count, (int) tally->cost_count)};
	bool nulls[lengthof(values)] = {0};

	if (type->natts != lengthof(values))
		elog(ERROR, "type part_total does not match the library");
	return PointerGetDatum(heap_form_tuple(type, values, nulls)->t_data);
}

SQL_FUNCTION(sparkimpact_tally_result);

Datum
sparkimpact_tally_result(PG_FUNCTION_ARGS)
{
	const Tally *tally = tally_checked(PG_GETARG_BYTEA_P_COPY(0));
	Oid type_id = get_element_type(get_func_rettype(fcinfo->flinfo->fn_oid));
	TupleDesc type = lookup_rowtype_tupdesc(type_id, -1);
	int count = (int) tally->part_count;
	Datum *totals = palloc(sizeof(Datum) * count);

	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		totals[i] = part_total(tally, part_at(tally, i + 1), type);
	}
	ReleaseTupleDesc(type);
	PG_RETURN_ARRAYTYPE_P(construct_array(totals, count, type_id, -1, false, TYPALIGN_DOUBLE));
}
