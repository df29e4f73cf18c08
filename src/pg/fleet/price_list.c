/* Finds the price of a run. A fleet has few sets of labels, so each set is matched only once. */
#include "pg/fleet/price_list.h"

#include <math.h>
#include <xxhash.h>

#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "utils/hsearch.h"
#include "utils/jsonb.h"

#include "pg/fleet/settings_cache.h"

typedef struct LabelSet
{
	XXH128_hash_t digest;
	List *prices; /* those that match it, in order of precedence */
} LabelSet;

typedef struct PriceList
{
	MemoryContext context;
	Price *prices;
	int count;
	HTAB *label_sets;
} PriceList;

/* The one that names most labels, then the newest. The rest only makes the choice repeatable. */
static int
compare_precedence(const void *left, const void *right)
{
	const Price *a = left;
	const Price *b = right;

	if (a->label_count != b->label_count)
		return a->label_count > b->label_count ? -1 : 1;
	if (a->valid_from != b->valid_from)
		return a->valid_from > b->valid_from ? -1 : 1;
	return DatumGetInt32(DirectFunctionCall2(jsonb_cmp, a->labels, b->labels));
}

static Price
price_of_row(HeapTupleHeader row)
{
	Jsonb *labels = DatumGetJsonbP(settings_field(row, "labels"));

	return (Price){.labels = JsonbPGetDatum(labels),
				   .label_count = (int32) JB_ROOT_COUNT(labels),
				   .valid_from = DatumGetTimestampTz(settings_field(row, "valid_from")),
				   .valid_until = DatumGetTimestampTz(settings_field(row, "valid_until")),
				   .per_core_hour = DatumGetFloat8(settings_field(row, "per_core_hour")),
				   .per_gib_hour = DatumGetFloat8(settings_field(row, "per_gib_hour"))};
}

static void *
price_list_build(const HeapTupleHeader *rows, int count)
{
	PriceList *list = palloc(sizeof(PriceList));
	HASHCTL table = {.keysize = sizeof(XXH128_hash_t),
					 .entrysize = sizeof(LabelSet),
					 .hcxt = CurrentMemoryContext};

	list->context = CurrentMemoryContext;
	list->count = count;
	list->prices = palloc(sizeof(Price) * count);
	for (int i = 0; i < count; i++)
		list->prices[i] = price_of_row(rows[i]);
	qsort(list->prices, count, sizeof(Price), compare_precedence);
	list->label_sets =
		hash_create("sparkimpact label sets", 64, &table, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	return list;
}

static List *
prices_matching(PriceList *list, Datum labels)
{
	struct varlena *bytes = PG_DETOAST_DATUM_PACKED(labels);
	XXH128_hash_t digest = XXH3_128bits(VARDATA_ANY(bytes), VARSIZE_ANY_EXHDR(bytes));
	LabelSet *set = hash_search(list->label_sets, &digest, HASH_FIND, NULL);
	List *matching = NIL;
	MemoryContext outer;

	if (set)
		return set->prices;

	labels = JsonbPGetDatum(DatumGetJsonbP(labels));
	for (int i = 0; i < list->count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (DatumGetBool(DirectFunctionCall2(jsonb_contains, labels, list->prices[i].labels)))
			matching = lappend(matching, &list->prices[i]);
	}

	outer = MemoryContextSwitchTo(list->context);
	matching = list_copy(matching);
	MemoryContextSwitchTo(outer);

	set = hash_search(list->label_sets, &digest, HASH_ENTER, NULL);
	set->prices = matching;
	return matching;
}

const Price *
price_find(FmgrInfo *caller, Datum prices, Datum labels, TimestampTz start)
{
	PriceList *list = settings_cached(caller, prices, price_list_build);
	const List *matching = list->count > 0 ? prices_matching(list, labels) : NIL;

	for (int i = 0; i < list_length(matching); i++)
	{
		const Price *price = list_nth(matching, i);

		if (price->valid_from <= start && start < price->valid_until)
			return price;
	}
	return NULL;
}

SQL_FUNCTION(sparkimpact_cost_of);

Datum
sparkimpact_cost_of(PG_FUNCTION_ARGS)
{
	double cost;

	if (PG_ARGISNULL(0) || PG_ARGISNULL(1) || PG_ARGISNULL(2) || PG_ARGISNULL(3))
		PG_RETURN_NULL();

	cost = price_cost(price_find(fcinfo->flinfo, PG_GETARG_DATUM(0), PG_GETARG_DATUM(1),
								 PG_GETARG_TIMESTAMPTZ(2)),
					  PG_GETARG_FLOAT8(3), PG_ARGISNULL(4) ? NAN : PG_GETARG_FLOAT8(4));
	if (isnan(cost))
		PG_RETURN_NULL();
	PG_RETURN_FLOAT8(cost);
}
