/* Table-driven tests of the stage detectors: a run of one stage, and what is made of it. */
#ifndef SUPPORT_STAGE_CASE_H
#define SUPPORT_STAGE_CASE_H

#include "support/made_plan.h"

#define STAGE_CASE_GROUPS 5

typedef struct StageCase
{
	/* As from verdict_of(), but with no severities unless "graded". */
	const char *verdict;
	MadeTask tasks[STAGE_CASE_GROUPS]; /* up to the first that takes no time */
	MadeApp app;					   /* default: one executor of 100 cores */
	int64_t run_ms;					   /* default: the run ends with the stage */
	const char *plan;				   /* in which the stage is 2, and reads from 0 and 1 */
	const char *name;
	const char *failure;
	const char *thresholds;
	const char *evidence; /* "key=value" of the first finding; "key=" if it must be absent */
	bool graded;
} StageCase;

extern MadeLog *stage_case_log(const StageCase *test);

/* Prints each case that the detector judges otherwise, and returns how many there are. */
extern int stage_cases_wrong(const char *type, const StageCase *cases, size_t count);

#define assert_stage_cases(type, cases)                                                            \
	assert_int_equal(stage_cases_wrong(type, cases, array_length(cases)), 0)

#endif
