/* What computing a part of a plan once, and keeping its rows, would save. */
#ifndef DETECT_SQL_REPEATS_H
#define DETECT_SQL_REPEATS_H

#include "detect/sql/plan_finding.h"
#include "estimate/operator_time.h"

typedef struct Occurrence
{
	const PlanNode *root;
	const OperatorTime *time; /* the root's, among those of its plan */
} Occurrence;

typedef VEC(Occurrence) Occurrences;

extern Cuts cuts_of_repeats(const Run *run, const Occurrences *occurrences);

#endif
