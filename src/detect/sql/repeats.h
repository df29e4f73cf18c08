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

/* Whether the node has no input, and the operator that takes its rows calls a function. */
extern bool source_feeds_calls(const PlanNode *node);

extern Cuts cuts_of_repeats(const Run *run, const Occurrences *occurrences);

#endif
