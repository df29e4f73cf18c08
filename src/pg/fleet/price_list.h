/* What a run costs at the site's prices. */
#ifndef PG_FLEET_PRICE_LIST_H
#define PG_FLEET_PRICE_LIST_H

#include "pg/compat.h"

#include <math.h>

#include "utils/timestamp.h"

typedef struct Price
{
	Datum labels;
	int32 label_count;
	TimestampTz valid_from;
	TimestampTz valid_until;
	double per_core_hour;
	double per_gib_hour;
} Price;

/* The row of "prices", an array, that applies to a run; NULL if none does. Uses fn_extra. */
extern const Price *price_find(FmgrInfo *caller, Datum prices, Datum labels, TimestampTz start);

/* Unknown is NAN, in the arguments and in the result. */
static inline double
price_cost(const Price *price, double core_hours, double gib_hours)
{
	if (!price)
		return NAN;

	/* What is free need not be known. */
	return (price->per_core_hour > 0 ? price->per_core_hour * core_hours : 0) +
		   (price->per_gib_hour > 0 ? price->per_gib_hour * gib_hours : 0);
}

#endif
