/*
 * Adds SQL executions to a made log. A plan is written as Spark prints it: a node on each line,
 * indented one space more than its parent.
 *
 *     "SortMergeJoin [a#1], [b#2], Inner @2\n"
 *     " Exchange hashpartitioning(a#1, 8), ENSURE_REQUIREMENTS @0 @2 {data size=4096}\n"
 *     " Exchange hashpartitioning(b#2, 8), ENSURE_REQUIREMENTS @1 @2 {data size=64;x=1}\n"
 *
 * "@2" says that stage 2 ran the node. Metrics in braces are reported by the driver. " &7" gives a
 * node the accumulators of node 7, as Spark does in the copy of a subtree that it reuses.
 */
#ifndef SUPPORT_MADE_PLAN_H
#define SUPPORT_MADE_PLAN_H

#include "support/host.h"
#include "support/made_log.h"

typedef struct MadeQuery
{
	int64_t id;
	int64_t at;
	const char *plan;
	const char *conf;		 /* "key=value key=value" */
	const char *description; /* the long form of the plan, as in a JSON string */

	/* For made_query() alone. */
	int64_t stage_ms; /* default 10 s */
	int64_t input;	  /* the bytes that each stage reads */
} MadeQuery;

#define made_query_start(log, ...) made_query_start_with(log, (MadeQuery){__VA_ARGS__})
#define made_query(log, ...) made_query_with(log, (MadeQuery){__VA_ARGS__})

/* The caller adds the job, with the property spark.sql.execution.id, and its stages. */
extern void made_query_start_with(MadeLog *log, MadeQuery query);
extern void made_query_end(MadeLog *log, int64_t id, int64_t at);

/* The MadeStageEnd.sql_values that tie a stage to its nodes in the query that started last. */
extern const char *made_stage_values(int64_t stage_id);

/* A whole query: the stages that its plan names run in turn, with one task each. Gives its end. */
extern int64_t made_query_with(MadeLog *log, MadeQuery query);

/* The finding of a run that is just that query. "conf" may be NULL. */
extern const Finding *plan_finding(const char *type, const char *plan, const char *conf);

/* A text that lasts until the test ends. */
#define made_text(...) text_format(test_arena(), __VA_ARGS__)

#endif
