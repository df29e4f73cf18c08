/* Tells what an operator does from its name. */
#include "model/plan_build.h"

#define OPERATOR(name, kind)                                                                       \
	{                                                                                              \
		{name, sizeof(name) - 1}, kind                                                             \
	}

/* Engines that replace Spark's operators mostly keep the name, and put their own before it. */
static const char *const engine_prefixes[] = {"Gpu", "Photon", "Comet"};

static const struct
{
	Str name;
	NodeKind kind;
} operators[] = {
	OPERATOR("WholeStageCodegen", NODE_CODEGEN),
	OPERATOR("InputAdapter", NODE_ADAPTER),
	OPERATOR("Project", NODE_PROJECT),
	OPERATOR("Filter", NODE_FILTER),
	OPERATOR("Sort", NODE_SORT),
	OPERATOR("Union", NODE_UNION),
	OPERATOR("AdaptiveSparkPlan", NODE_ADAPTIVE_PLAN),
	OPERATOR("Exchange", NODE_SHUFFLE),
	OPERATOR("ColumnarExchange", NODE_SHUFFLE),
	OPERATOR("ShuffleExchangeSink", NODE_SHUFFLE),
	OPERATOR("BroadcastExchange", NODE_BROADCAST),
	OPERATOR("ReusedExchange", NODE_REUSED_EXCHANGE),
	OPERATOR("ShuffleQueryStage", NODE_SHUFFLE_QUERY_STAGE),
	OPERATOR("BroadcastQueryStage", NODE_QUERY_STAGE),
	OPERATOR("ResultQueryStage", NODE_QUERY_STAGE),
	OPERATOR("TableCacheQueryStage", NODE_QUERY_STAGE),
	OPERATOR("AQEShuffleRead", NODE_AQE_READ),
	OPERATOR("CustomShuffleReader", NODE_AQE_READ),
	OPERATOR("HashAggregate", NODE_AGGREGATE),
	OPERATOR("ObjectHashAggregate", NODE_AGGREGATE),
	OPERATOR("SortAggregate", NODE_AGGREGATE),
	OPERATOR("Agg", NODE_AGGREGATE),
	OPERATOR("GroupingAgg", NODE_AGGREGATE),
	OPERATOR("SortMergeJoin", NODE_SORT_MERGE_JOIN),
	OPERATOR("ShuffledHashJoin", NODE_SHUFFLED_HASH_JOIN),
	OPERATOR("ShuffledSymmetricHashJoin", NODE_SHUFFLED_HASH_JOIN),
	OPERATOR("HashJoin", NODE_SHUFFLED_HASH_JOIN),
	OPERATOR("BroadcastHashJoin", NODE_BROADCAST_HASH_JOIN),
	OPERATOR("BroadcastNestedLoopJoin", NODE_NESTED_LOOP_JOIN),
	OPERATOR("CartesianProduct", NODE_CARTESIAN_PRODUCT),
	OPERATOR("Scan", NODE_SCAN),
	OPERATOR("BatchScan", NODE_SCAN),
	OPERATOR("FileScan", NODE_SCAN),
	OPERATOR("NativeScan", NODE_SCAN),
	OPERATOR("HiveTableScan", NODE_SCAN),
	OPERATOR("MicroBatchScan", NODE_SCAN),
	OPERATOR("InMemoryTableScan", NODE_CACHE_SCAN),
	OPERATOR("EmptyRelation", NODE_EMPTY_RELATION),
	OPERATOR("Subquery", NODE_SUBQUERY),
	OPERATOR("SubqueryBroadcast", NODE_SUBQUERY),
	OPERATOR("SubqueryAdaptiveBroadcast", NODE_SUBQUERY),
	OPERATOR("ReusedSubquery", NODE_REUSED_SUBQUERY),
	OPERATOR("Window", NODE_WINDOW),
	OPERATOR("RunningWindow", NODE_WINDOW),
	OPERATOR("WindowGroupLimit", NODE_WINDOW),
	OPERATOR("WindowInPandas", NODE_WINDOW),
	OPERATOR("ArrowWindowPython", NODE_WINDOW),
	OPERATOR("ColumnarToRow", NODE_ADAPTER),
	OPERATOR("RowToColumnar", NODE_ADAPTER),
	OPERATOR("CoalesceBatches", NODE_ADAPTER),
	OPERATOR("ShuffleCoalesce", NODE_ADAPTER),
	OPERATOR("ShuffleExchangeSource", NODE_ADAPTER),
	OPERATOR("ShuffleMapStage", NODE_ADAPTER),
	OPERATOR("ResultStage", NODE_ADAPTER),
};

static NodeKind
operator_kind(Str op)
{
	for (size_t i = 0; i < array_length(engine_prefixes); i++)
		if (str_starts_with(op, engine_prefixes[i]))
			op = str_between(op.bytes + strlen(engine_prefixes[i]), op.bytes + op.length);
	for (size_t i = 0; i < array_length(operators); i++)
		if (str_equal(op, operators[i].name))
			return operators[i].kind;
	return NODE_OTHER;
}

void
node_name(Run *run, PlanNode *node, Str name)
{
	Str op;

	node->name = names_intern(run->arena, &run->texts, name);
	op = (Str){node->name, strcspn(node->name, " (")};
	node->op = op.length < name.length ? names_intern(run->arena, &run->texts, op) : node->name;
	node->kind = operator_kind(op);
	node->runs_python =
		node_is(node, KIND(NODE_OTHER) | KIND(NODE_WINDOW)) &&
		(strstr(node->op, "Python") || strstr(node->op, "InPandas") || strstr(node->op, "InArrow"));
}
