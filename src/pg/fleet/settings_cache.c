/* Keeps what was built from an array of settings for the next call. */
#include "pg/fleet/settings_cache.h"

#include "executor/executor.h"
#include "utils/array.h"
#include "utils/memutils.h"

typedef struct SettingsCache
{
	MemoryContext context;
	ArrayType *source; /* NULL until built */
	void *built;
} SettingsCache;

static void
cache_build(SettingsCache *cache, const ArrayType *array, SettingsBuilder build)
{
	MemoryContext outer;
	ArrayType *copy;
	Datum *elements;
	HeapTupleHeader *rows;
	int count;

	cache->source = NULL;
	MemoryContextReset(cache->context);
	outer = MemoryContextSwitchTo(cache->context);

	copy = DatumGetArrayTypePCopy(PointerGetDatum(array));
	deconstruct_array(copy, ARR_ELEMTYPE(copy), -1, false, TYPALIGN_DOUBLE, &elements, NULL,
					  &count);
	rows = palloc(sizeof(HeapTupleHeader) * count);
	for (int i = 0; i < count; i++)
		rows[i] = DatumGetHeapTupleHeader(elements[i]);
	cache->built = build(rows, count);
	cache->source = copy;

	MemoryContextSwitchTo(outer);
}

void *
settings_cached(FmgrInfo *caller, Datum array, SettingsBuilder build)
{
	const ArrayType *given = DatumGetArrayTypeP(array);
	SettingsCache *cache = caller->fn_extra;

	if (!cache)
	{
		cache = MemoryContextAllocZero(caller->fn_mcxt, sizeof(SettingsCache));
		cache->context =
			AllocSetContextCreate(caller->fn_mcxt, "sparkimpact settings", ALLOCSET_SMALL_SIZES);
		caller->fn_extra = cache;
	}
	if (!cache->source || VARSIZE(cache->source) != VARSIZE(given) ||
		memcmp(cache->source, given, VARSIZE(given)) != 0)
		cache_build(cache, given, build);
	return cache->built;
}

Datum
settings_field(HeapTupleHeader row, const char *name)
{
	bool is_null;
	Datum value = GetAttributeByName(row, name, &is_null);

	if (is_null)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("field \"%s\" must not be null", name));
	return value;
}
