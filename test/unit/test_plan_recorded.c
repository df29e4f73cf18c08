/* Problems that were planted in real Spark jobs are found, and are gone once fixed. */
#include "model/fingerprint.h"
#include "support/made_plan.h"
#include "support/unit.h"

static const Run *
recorded(const char *name)
{
	return run_from_path(made_text("test/logs/recorded/%s.zstd", name));
}

/* The recorded runs last seconds. */
static const Finding *
recorded_finding(const char *name, const char *type)
{
	return finding_of(diagnosis_of(recorded(name), "{'pythonUdf': {'min_stage_ms': 3000}}"), type,
					  NULL);
}

static void
planted_problems_are_found_in_their_stage(void **state)
{
	static const struct
	{
		const char *log;
		const char *type;
		int64_t first_stage;
		const char *without; /* a like run that does not have the problem */
	} cases[] = {
		{"pairs/small_files_parquet.before", "smallFiles", 0, "pairs/small_files_parquet.after"},
		{"pairs/join_should_broadcast.before", "underBroadcast", 0,
		 "pairs/join_should_broadcast.after"},
		{"pairs/repeated_subtree_union.before", "duplicatePlanSubtree", 0,
		 "pairs/repeated_subtree_union.after"},
		{"planted/small_files_written", "smallFiles", 0, "planted/healthy_sql"},
		{"planted/oversized_broadcast", "overBroadcast", 0, "planted/healthy_sql"},
		{"planted/python_udf", "pythonUdf", 0, "planted/healthy_sql"},
		{"planted/cartesian_join", "nestedLoopJoin", 0, "planted/healthy_sql"},
		{"planted/nested_loop_join", "nestedLoopJoin", 1, "planted/healthy_sql"},
	};

	for (size_t i = 0; i < array_length(cases); i++)
	{
		const Finding *finding = recorded_finding(cases[i].log, cases[i].type);

		assert_non_null(finding);
		assert_int_equal(finding->stage_ids.items[0], cases[i].first_stage);
		assert_null(recorded_finding(cases[i].without, cases[i].type));
	}
}

/* Between these runs the input and the number of shuffle partitions changed, but not the code. */
static void
a_query_keeps_its_fingerprint_from_run_to_run(void **state)
{
	const Run *first = recorded("history/regressed.01");
	const Run *last = recorded("history/regressed.14");

	assert_int_equal(execution_fingerprint(first, first->executions.items[0]),
					 execution_fingerprint(last, last->executions.items[0]));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(planted_problems_are_found_in_their_stage),
		cmocka_unit_test(a_query_keeps_its_fingerprint_from_run_to_run),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
