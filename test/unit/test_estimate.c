/* Gates, clipping and the union cap, on runs small enough to work out by hand. */
#include "support/stage_case.h"
#include "support/unit.h"

static void
add_stage(MadeLog *log, int64_t id, Span window, MadeTask tasks)
{
	made_stage(log, .id = id, .at = window.start);
	if (tasks.ms > 0)
		made_tasks_with(log, tasks);
	if (is_known(window.end))
		made_stage_end(log, .at = window.end);
}

static double
gate_of(MadeLog *log, size_t position)
{
	const Run *run = made_run(log);

	return estimator_gate(estimator_create(run), run->stages.items[position]);
}

static void
gates(void **state)
{
	MadeLog *log = made_log(.executors = 1, .cores = 8);

	/* Stage 0 has 4 s alone, a quarter of the next 4 and half of the idle 2. */
	add_stage(log, 0, (Span){0, 10000}, (MadeTask){.ms = 8000});
	add_stage(log, 1, (Span){0, 10000}, (MadeTask){.count = 3, .at = 4000, .ms = 4000});
	add_stage(log, 2, (Span){1000, 2000}, (MadeTask){0});
	add_stage(log, 3, (Span){10000, 20000}, (MadeTask){0});
	add_stage(log, 4, (Span){20000, 20000}, (MadeTask){0});
	add_stage(log, 5, (Span){30000, 40000}, (MadeTask){.at = 30000, .ms = 10000});
	add_stage(log, 6, (Span){30000, UNKNOWN}, (MadeTask){.at = 30000, .ms = 5000});

	assert_near(gate_of(log, 0), 0.6);
	assert_near(gate_of(log, 1), 0.4);
	assert_near(gate_of(log, 2), 0);
	assert_near(gate_of(log, 3), 1);
	assert_true(isnan(gate_of(log, 4)));
	assert_near(gate_of(log, 5), 0.75);
	assert_true(isnan(gate_of(log, 6)));
}

/* So many attempts are swept in slices, whose ends fall inside them. */
static void
gates_of_many_attempts(void **state)
{
	Stage stages[2] = {0};
	Run run = {.arena = arena_child(test_arena())};

	for (size_t i = 0; i < 2; i++)
	{
		stages[i] = (Stage){
			.position = i, .status = STAGE_COMPLETE, .completed_at = 700007, .duration_ms = 700007};
		for (int64_t at = 0; at < 700007; at += 7)
			for (size_t copy = 0; copy <= i; copy++)
				vec_push(run.arena, &stages[i].attempts, (Task){.launch = at, .finish = at + 7});
		vec_push(run.arena, &run.stages, &stages[i]);
	}
	assert_near(estimator_gate(estimator_create(&run), &stages[1]), 2.0 / 3);
	arena_destroy(run.arena);
}

static Estimate
estimate_in(StageCase test, const char *type)
{
	const Finding *finding =
		finding_of(diagnosis_of(made_run(stage_case_log(&test)), test.thresholds), type, NULL);

	assert_non_null(finding);
	return finding->estimate;
}

/* One task runs 27,509 of the stage's 56,279 ms, while another stage keeps 20 running. */
static void
garbage_collection_in_a_contended_stage(void **state)
{
	MadeLog *log = made_log(.executors = 1, .cores = 21);
	double gate = 27509.0 / 21 / 56279;
	Estimate estimate;

	add_stage(log, 0, (Span){0, 56279}, (MadeTask){.ms = 27509, .gc_ms = 1080});
	add_stage(log, 1, (Span){0, 56279}, (MadeTask){.count = 20, .ms = 56279});
	estimate =
		finding_of(diagnosis_of(made_run(log), "{'gc': {'warn_pct100': 3}}"), "gc", NULL)->estimate;

	assert_int_equal(estimate.basis, BASIS_CONTENDED);
	assert_int_equal(estimate.method, METHOD_MODELED);
	assert_near(estimate.wall_clock_high_ms, 2209.506706895925);
	assert_near(estimate.wall_clock_low_ms, 2209.506706895925 * gate);
	assert_int_equal(estimate.raw_waste.unit, WASTE_CORE_MS);
	assert_near(estimate.raw_waste.value, 1080);
	assert_near(estimate.core_time_ms, 1080);
}

/* The fix shortens the tasks, so a stage that fills every slot still has that much to give. */
static void
garbage_collection_in_a_full_cluster(void **state)
{
	StageCase test = {.tasks = {{.count = 100, .ms = 10000, .gc_ms = 4000}}};

	assert_near(estimate_in(test, "gc").wall_clock_high_ms, 4000);
}

/* Eight executors read 204,172,518,504 bytes in 763,776 ms, and spill 145,978,433,675 to disk. */
static Estimate
estimate_of_large_stage(const char *type, int64_t fetch_wait_ms)
{
	MadeLog *log = made_log(.executors = 8, .cores = 9);

	made_stage(log);
	for (int id = 1; id <= 8; id++)
		made_tasks(log, .count = 9, .executor = id, .ms = 763776, .fetch_wait_ms = fetch_wait_ms,
				   .shuffle_read = 2835729423, .memory_spilled = 12690096756,
				   .disk_spilled = 2027478245);
	made_tasks(log, .shuffle_read = 48, .memory_spilled = 16, .disk_spilled = 35);
	made_stage_end(log, .at = 763776);
	return made_finding(log, type, NULL)->estimate;
}

static void
shuffle_and_spill(void **state)
{
	Estimate stalled = estimate_of_large_stage("shuffle", 25200);
	Estimate linked = estimate_of_large_stage("shuffle", 300000);
	Estimate spilled = estimate_of_large_stage("spill", 0);

	assert_near(stalled.wall_clock_high_ms, 25200);
	assert_int_equal(stalled.method, METHOD_MEASURED);
	assert_near(stalled.raw_waste.value, 204172518504);
	assert_near(linked.wall_clock_high_ms, 204172.518504);
	assert_int_equal(linked.method, METHOD_MODELED);
	assert_near(spilled.wall_clock_high_ms, 91236.521046875);
	assert_near(spilled.raw_waste.value, 145978433675);
}

/* The task of 39 s is no straggler, so it stays and bounds what fixing the one of 100 s saves. */
static void
tail_of_100_and_39_seconds(void **state)
{
	for (int is_skew = 0; is_skew <= 1; is_skew++)
	{
		StageCase test = {.app = {.cores = 10},
						  .tasks = {{.count = 8, .ms = 10000, .input = MIB},
									{.ms = 39000, .input = MIB},
									{.ms = 100000, .input = is_skew ? 10 * MIB : MIB}}};
		Estimate estimate = estimate_in(test, is_skew ? "skew" : "straggler");

		assert_int_equal(estimate.basis, BASIS_SERIAL);
		assert_near(estimate.wall_clock_low_ms, 61000);
		assert_near(estimate.wall_clock_high_ms, 61000);
		assert_near(estimate.core_time_ms, 90000);
	}
}

/* Retries of one task add up, and those of different tasks do not. */
static void
retries_side_by_side(void **state)
{
	StageCase test = {.tasks = {{.count = 4, .ms = 36600, .reason = "ExecutorLostFailure"},
								{.count = 4, .at = 36600, .ms = 40000, .retry_of = 1},
								{.count = 37, .ms = 40000}}};

	assert_near(estimate_in(test, "retryWaste").wall_clock_high_ms, 36600);
	assert_near(estimate_in(test, "retryWaste").raw_waste.value, 146400);
}

static Estimate
claim_on_both(const Run *run, double ms)
{
	Claims claims = {0};

	vec_foreach (stage, &run->stages)
		vec_push(run->arena, &claims, (Claim){.stage = *stage, .ms = ms});
	return estimate_claims(estimator_create(run), &claims, METHOD_MODELED,
						   (RawWaste){.value = 1, .unit = WASTE_BYTES});
}

static void
claims_are_clipped_and_capped(void **state)
{
	MadeLog *shared = made_log(.executors = 1, .cores = 2);
	MadeLog *in_turn = made_log(.executors = 1, .cores = 2);

	for (int64_t id = 0; id < 2; id++)
		add_stage(shared, id, (Span){0, 10000}, (MadeTask){0});
	assert_near(claim_on_both(made_run(shared), 6000).wall_clock_high_ms, 10000);
	assert_near(claim_on_both(made_run(shared), 6000).wall_clock_low_ms, 6000);
	assert_near(claim_on_both(made_run(shared), 10000).wall_clock_low_ms, 10000);
	assert_int_equal(claim_on_both(made_run(shared), 10000).basis, BASIS_CONTENDED);

	/* The first cannot go below its task of 7 s, nor the second below 8 s of work on each slot. */
	add_stage(in_turn, 0, (Span){0, 10000}, (MadeTask){.ms = 7000});
	add_stage(in_turn, 1, (Span){10000, 20000}, (MadeTask){.count = 8, .at = 10000, .ms = 2000});
	assert_near(claim_on_both(made_run(in_turn), 6000).wall_clock_low_ms, 3000 + 2000);
	assert_int_equal(claim_on_both(made_run(in_turn), 6000).basis, BASIS_SERIAL);

	assert_int_equal(claim_on_both(made_run(made_log()), 6000).basis, BASIS_RESOURCE_ONLY);
	assert_true(isnan(claim_on_both(made_run(made_log()), 6000).wall_clock_high_ms));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(gates),
		cmocka_unit_test(gates_of_many_attempts),
		cmocka_unit_test(garbage_collection_in_a_contended_stage),
		cmocka_unit_test(garbage_collection_in_a_full_cluster),
		cmocka_unit_test(shuffle_and_spill),
		cmocka_unit_test(tail_of_100_and_39_seconds),
		cmocka_unit_test(retries_side_by_side),
		cmocka_unit_test(claims_are_clipped_and_capped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
