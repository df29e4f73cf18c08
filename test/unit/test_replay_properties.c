/* What holds of the replay for any log, tried on seeded runs that no scheduler would produce. */
#include "support/made_run.h"
#include "support/random.h"
#include "support/unit.h"

#define SEEDS 300
#define WILD_TIME (INT64_MAX - 2 * MADE_LOG_EPOCH)

static bool
one_in(Random *random, int64_t count)
{
	return random_below(random, count) == 0;
}

/* Now and then a time is far off, in either direction. */
static int64_t
near(Random *random, int64_t time)
{
	if (!one_in(random, 400))
		return time;
	return one_in(random, 2) ? WILD_TIME : -MADE_LOG_EPOCH + 1;
}

static int64_t
add_tasks(MadeLog *log, Random *random, int64_t start)
{
	static const char *const reasons[] = {"ExceptionFailure", "TaskKilled", "FetchFailed"};
	int64_t end = start;

	for (int64_t i = 0, count = random_below(random, 12); i < count; i++)
	{
		MadeTask task = {.at = start + random_below(random, 50)};

		task.ms = 1 + random_below(random, one_in(random, 6) ? 20000 : 1000);
		end = larger(end, task.at + task.ms);
		task.at = near(random, task.at);
		task.run_ms = 1 + random_below(random, task.ms);
		task.executor = 1 + (int) random_below(random, 4);
		task.retry_of = one_in(random, 5) ? 1 + (int) random_below(random, 3) : 0;
		task.reason = one_in(random, 6) ? reasons[random_below(random, 3)] : NULL;
		task.speculative = task.retry_of > 0 && one_in(random, 2);
		task.gc_ms = random_below(random, 2 * task.ms);
		task.fetch_wait_ms = random_below(random, task.ms);
		task.shuffle_read = random_below(random, GIB);
		task.shuffle_records = random_below(random, 100000);
		task.memory_spilled = task.disk_spilled = random_below(random, 100 * MIB);
		made_tasks_with(log, task);
	}
	return end;
}

/* Any of its events but the tasks' may be missing. */
static int64_t
add_job(MadeLog *log, Random *random, int id, int64_t start)
{
	Arena *arena = test_arena();
	int64_t end = start;

	if (!one_in(random, 10))
		made_job(log, .id = id, .at = near(random, start),
				 .stages = text_format(arena, "%d,%d", 2 * id, 2 * id + 1),
				 .properties = text_format(arena, "spark.scheduler.pool=%d", id % 3));
	for (int i = 0; i < 3; i++)
	{
		int64_t at = one_in(random, 3) ? start : end;
		const char *parents = text_format(arena, "%" PRId64, random_below(random, 2 * id + 2));

		made_stage(log, .id = 2 * id + i % 2, .attempt = i / 2, .at = near(random, at),
				   .parents = parents);
		end = add_tasks(log, random, at);
		if (!one_in(random, 10))
			made_stage_end(log, .at = near(random, end));
	}
	if (!one_in(random, 10))
		made_job_end(log, id, near(random, end), NULL);
	return end;
}

static Run *
random_run(Random *random)
{
	static const char *const confs[] = {NULL, "spark.scheduler.mode=FAIR", "spark.task.cpus=2",
										"spark.dynamicAllocation.enabled=true"};
	MadeLog *log = made_log(.conf = confs[random_below(random, 4)]);
	int64_t now = 0;

	for (int id = 1; id <= 3; id++)
	{
		int cores = (int) random_below(random, 9);

		made_executor(log, id, cores, near(random, random_below(random, 2000)));
		if (one_in(random, 3))
			made_executor_removal(log, id, near(random, random_below(random, 60000)));
	}
	for (int id = 0, jobs = 1 + (int) random_below(random, 5); id < jobs; id++)
		now = larger(now, add_job(log, random, id, one_in(random, 3) ? now / 2 : now + 100));
	if (!one_in(random, 5))
		made_end(log, near(random, now + 100));
	return made_run(log);
}

static Fix *
random_fix(const Run *run, Random *random)
{
	const Stage *stage = run->stages.items[random_below(random, (int64_t) run->stages.count)];
	const Change changes[] = {
		{.without_retries = true},
		{.without_losing_copies = true},
		{.without_gc = true, .without_fetch_wait = true, .without_spill = true},
		{.cut_shares = {0.7, 0.7, 0.5}},
		{.cut_shares[CUT_FILES] = NAN, .added_share = 2},
		{.without_tail = true, .tail_spread_share = 0.5},
		{.slow_worker = {1, false}, .slowness_share = 0.75},
		{.split_into = 1 + random_below(random, 64)},
		{.merge_into = 1 + random_below(random, 4)},
		{.executors_at = stage->submitted_at / 2 + MADE_LOG_EPOCH / 2 + 30000},
	};

	return fix_stage(run->arena, stage, changes[random_below(random, array_length(changes))]);
}

/* Says whether there was a saving, so that a test can tell that it tried some. */
static bool
assert_within_run(const Run *run, double saving_ms)
{
	assert_false(saving_ms < 0);
	assert_false(saving_ms > as_double(run->run_ms));
	return saving_ms > 0;
}

static void
savings_are_within_the_run(void **state)
{
	int savings = 0;

	for (uint64_t seed = 1; seed <= SEEDS; seed++)
	{
		Random random = {seed};
		Run *run = random_run(&random);
		Diagnosis *diagnosis = diagnosis_of(run, NULL);
		FixList fixes = {0};

		for (int i = 0; i < 8; i++)
		{
			vec_push(run->arena, &fixes, random_fix(run, &random));
			savings += assert_within_run(run, replay_saving_ms(diagnosis->replay, &fixes));
		}
		vec_foreach (finding, &diagnosis->findings)
			savings += assert_within_run(run, (*finding)->expected_saving_ms);
		assert_within_run(run, diagnosis->expected_saving_ms);
	}
	assert_true(savings > SEEDS);
}

static void
empty_fix_saves_nothing(void **state)
{
	int known = 0;

	for (uint64_t seed = 1; seed <= SEEDS; seed++)
	{
		Run *run = random_run(&(Random){seed});
		Fix *fix = fix_create(run->arena);

		assert_near(saving_of(run, fix), 0);
		vec_foreach (stage, &run->stages)
			fix_add(fix, *stage, (Change){0});
		assert_false(saving_of(run, fix) > 0);
		known += !isnan(saving_of(run, fix));
	}
	assert_true(known > SEEDS / 2);
}

static void
fix_given_twice_saves_once(void **state)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++)
	{
		Random random = {seed};
		Run *run = random_run(&random);
		const Fix *fix = random_fix(run, &random);
		const Fix *twice[] = {fix, fix};
		double once_ms = saving_of(run, fix);

		if (!isnan(once_ms))
			assert_near(replay_saving_ms(replay_create(run), &(FixList){twice, 2, 2}), once_ms);
	}
}

static void
what_if_is_never_negative(void **state)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++)
	{
		Replay *replay = replay_create(random_run(&(Random){seed}));
		IntVec slots = replay_default_slots(replay);

		vec_push(test_arena(), &slots, INT32_MAX);
		vec_foreach (count, &slots)
		{
			WhatIf prediction = replay_what_if(replay, *count);

			assert_false(prediction.predicted_ms < 0 || isinf(prediction.predicted_ms));
			assert_false(prediction.core_hours < 0 || isinf(prediction.core_hours));
		}
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(savings_are_within_the_run),
		cmocka_unit_test(empty_fix_saves_nothing),
		cmocka_unit_test(fix_given_twice_saves_once),
		cmocka_unit_test(what_if_is_never_negative),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
