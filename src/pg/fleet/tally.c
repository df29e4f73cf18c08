/*
 * The aggregate tally(): sums the parts of runs (their fixes, their call sites) by id.
 *
 * It answers what unnest() and GROUP BY would, without a row for each of millions of parts. So any
 * range can be added up from the runs themselves, and no summary has to be kept in step with them.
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
#define FEW_PARTS 32

enum
{
	ARG_STATE,
	ARG_IDS,
	ARG_FIGURES,
	ARG_PRICED_PAIRS,
	ARG_PRICES,
	ARG_LABELS,
	ARG_START_TIME,
	ARG_RUN_ID,
	ARG_COUNT
};

typedef struct Sighting
{
	TimestampTz start_time;
	pg_uuid_t run_id;
	int32 position;
} Sighting;

typedef struct Part
{
	pg_uuid_t id;
	int32 runs;
	int32 measured_runs;
	int32 priced_runs;
	int64 counted_run; /* the last run to be counted, since one run can repeat an id */
	TimestampTz first_seen;
	Sighting last;
	double sums[FLEXIBLE_ARRAY_MEMBER]; /* the figures, then the costs; NAN until one is known */
} Part;

typedef struct PartPlace
{
	pg_uuid_t id;
	int32 index;
	char status;
} PartPlace;

#define SH_PREFIX places
#define SH_ELEMENT_TYPE PartPlace
#define SH_KEY_TYPE pg_uuid_t
#define SH_KEY id
#define SH_HASH_KEY(table, key) hash_bytes((key).data, UUID_LEN)
#define SH_EQUAL(table, a, b) (memcmp((a).data, (b).data, UUID_LEN) == 0)
#define SH_SCOPE static inline pg_attribute_unused()
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* Runs of thousands of jobs arrive mixed, so a group's parts lie side by side for the cache. */
typedef struct Tally
{
	MemoryContext context;
	char *parts;
	int part_count;
	int capacity;
	places_hash *places; /* NULL while there are few parts */
	int figure_count;
	int cost_count;
	int64 run_count;
} Tally;

static void
check_shape(const Tally *tally, ArrayType *ids, ArrayType *figures, int cost_count)
{
	if (ARR_NDIM(ids) != 1 || ARR_NDIM(figures) != 2 || ARR_HASNULL(ids) || ARR_HASNULL(figures) ||
		ARR_DIMS(figures)[0] != ARR_DIMS(ids)[0] || ARR_DIMS(figures)[1] > MAX_FIGURES ||
		cost_count < 1 || cost_count > ARR_DIMS(figures)[1] / 2 ||
		(tally && (ARR_DIMS(figures)[1] != tally->figure_count || cost_count != tally->cost_count)))
		ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
				errmsg("figures do not match their ids"),
				errdetail("Each id needs the same number of figures, at most %d, two of them for "
						  "each priced pair, and none null.",
						  MAX_FIGURES));
}

static size_t
part_size(const Tally *tally)
{
	return sizeof(Part) + sizeof(double) * (tally->figure_count + tally->cost_count);
}

static Part *
part_at(const Tally *tally, int index)
{
	return (Part *) (tally->parts + part_size(tally) * index);
}

static Tally *
tally_create(MemoryContext context, ArrayType *figures, int cost_count)
{
	Tally *tally = MemoryContextAlloc(context, sizeof(Tally));

	*tally = (Tally){.context = context,
					 .capacity = ARR_DIMS(figures)[0],
					 .figure_count = ARR_DIMS(figures)[1],
					 .cost_count = cost_count};
	tally->parts = MemoryContextAlloc(context, part_size(tally) * tally->capacity);
	return tally;
}

/* The index of the part with that id, or part_count if there is none. */
static int
tally_search(Tally *tally, const pg_uuid_t *id)
{
	const PartPlace *place;
	int index = 0;
	bool found;

	if (tally->part_count <= FEW_PARTS)
	{
		while (index < tally->part_count && memcmp(&part_at(tally, index)->id, id, UUID_LEN) != 0)
			index++;
		return index;
	}

	if (!tally->places)
		tally->places = places_create(tally->context, tally->part_count, NULL);
	for (index = (int) tally->places->members; index < tally->part_count; index++)
		places_insert(tally->places, part_at(tally, index)->id, &found)->index = index;
	place = places_lookup(tally->places, *id);
	return place ? place->index : tally->part_count;
}

static Part *
tally_part(Tally *tally, const pg_uuid_t *id, const Sighting *seen)
{
	int index = tally_search(tally, id);
	Part *part;

	if (index < tally->part_count)
		return part_at(tally, index);

	if (tally->part_count == tally->capacity)
	{
		tally->parts = repalloc(tally->parts, part_size(tally) * tally->capacity * 2);
		tally->capacity *= 2;
	}
	part = part_at(tally, tally->part_count++);
	*part = (Part){.id = *id, .first_seen = seen->start_time, .last = *seen};
	for (int i = 0; i < tally->figure_count + tally->cost_count; i++)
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
tally_add(Tally *tally, const pg_uuid_t *id, const double *figures, const Price *price,
		  const Sighting *seen)
{
	Part *part = tally_part(tally, id, seen);
	double *costs = part->sums + tally->figure_count;

	for (int i = 0; i < tally->figure_count; i++)
		add_known(&part->sums[i], figures[i]);
	for (size_t i = 0; i < (size_t) tally->cost_count; i++)
		add_known(&costs[i], price_cost(price, figures[2 * i], figures[2 * i + 1]));

	if (part->counted_run == tally->run_count)
		return;
	part->counted_run = tally->run_count;
	part->runs++;
	part->measured_runs += !isnan(figures[0]);
	part->priced_runs += !isnan(price_cost(price, figures[0], figures[1]));
	part->first_seen = Min(part->first_seen, seen->start_time);
	if (is_later(seen, &part->last))
		part->last = *seen;
}

static Tally *
tally_add_run(Tally *tally, FunctionCallInfo fcinfo, MemoryContext context)
{
	ArrayType *ids = PG_GETARG_ARRAYTYPE_P(ARG_IDS);
	ArrayType *figures = PG_GETARG_ARRAYTYPE_P(ARG_FIGURES);
	Sighting seen = {PG_GETARG_TIMESTAMPTZ(ARG_START_TIME), *PG_GETARG_UUID_P(ARG_RUN_ID), 0};
	const Price *price;
	const double *row;

	if (ARR_NDIM(ids) == 0)
		return tally;
	check_shape(tally, ids, figures, PG_GETARG_INT32(ARG_PRICED_PAIRS));
	if (!tally)
		tally = tally_create(context, figures, PG_GETARG_INT32(ARG_PRICED_PAIRS));

	price = price_find(fcinfo->flinfo, PG_GETARG_DATUM(ARG_PRICES), PG_GETARG_DATUM(ARG_LABELS),
					   seen.start_time);
	row = (const double *) ARR_DATA_PTR(figures);
	tally->run_count++;
	for (int i = 0; i < ARR_DIMS(ids)[0]; i++, row += tally->figure_count)
	{
		CHECK_FOR_INTERRUPTS();
		seen.position = i + 1;
		tally_add(tally, (const pg_uuid_t *) ARR_DATA_PTR(ids) + i, row, price, &seen);
	}
	return tally;
}

SQL_FUNCTION(sparkimpact_tally_step);

Datum
sparkimpact_tally_step(PG_FUNCTION_ARGS)
{
	Tally *tally = PG_ARGISNULL(ARG_STATE) ? NULL : (Tally *) PG_GETARG_POINTER(ARG_STATE);
	bool all_given = true;
	MemoryContext context;

	if (!AggCheckCallContext(fcinfo, &context))
		elog(ERROR, "tally_step called outside an aggregate");

	for (int i = ARG_IDS; i < ARG_COUNT; i++)
		all_given = all_given && !PG_ARGISNULL(i);
	if (all_given)
		tally = tally_add_run(tally, fcinfo, context);
	if (!tally)
		PG_RETURN_NULL();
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
					  array_of_known(part->sums, tally->figure_count),
					  array_of_known(part->sums + tally->figure_count, tally->cost_count)};
	bool nulls[lengthof(values)] = {0};

	if (type->natts != lengthof(values))
		elog(ERROR, "type part_total does not match the library");
	return PointerGetDatum(heap_form_tuple(type, values, nulls)->t_data);
}

SQL_FUNCTION(sparkimpact_tally_result);

Datum
sparkimpact_tally_result(PG_FUNCTION_ARGS)
{
	const Tally *tally = (Tally *) PG_GETARG_POINTER(0);
	Oid type_id = get_element_type(get_func_rettype(fcinfo->flinfo->fn_oid));
	TupleDesc type = lookup_rowtype_tupdesc(type_id, -1);
	int count = tally->part_count;
	Datum *totals = palloc(sizeof(Datum) * count);

	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		totals[i] = part_total(tally, part_at(tally, i), type);
	}
	ReleaseTupleDesc(type);
	PG_RETURN_ARRAYTYPE_P(construct_array(totals, count, type_id, -1, false, TYPALIGN_DOUBLE));
}
