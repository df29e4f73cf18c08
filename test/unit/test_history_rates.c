/*
 * How often regressions are found, and found where there are none, in seeded made-up histories.
 * An argument is another seed.
 */
#include <stdlib.h>

#include "history/series.h"
#include "support/host.h"
#include "support/random.h"
#include "support/unit.h"

#define JOBS 1000
#define RUNS 60
#define HOUR_MS 3600000
#define DAY_MS (24 * HOUR_MS)

typedef struct Fleet
{
	double noise;
	double outlier_share;
	double step;  /* 1 for none */
	double creep; /* the rise per run from then on, as a share */
} Fleet;

static Random dice = {1};

static double
uniform(double low, double high)
{
	return low + (high - low) * ((double) random_below(&dice, 1 << 30) + 0.5) / (1 << 30);
}

static double
normal(void)
{
	double radius = sqrt(-2 * log(uniform(0, 1)));

	return radius * cos(uniform(0, 2 * M_PI));
}

/* Four jobs in ten have one of these. */
static double
weekly_factor(int job, int day)
{
	int weekday = (day + job / 10) % 7;

	switch (job % 10)
	{
		case 0:
			return weekday < 2 ? 0.6 : 1;
		case 1:
			return weekday == 0 ? 1.8 : 1;
		case 2:
			return weekday < 3 ? 1.4 : 1;
		case 3:
			return 1 + 0.2 * sin(2 * M_PI * weekday / 7);
		default:
			return 1;
	}
}

/* One outlier in ten is a fast one. */
static double
outlier_factor(const Fleet *fleet)
{
	if (uniform(0, 1) >= fleet->outlier_share)
		return 1;
	return uniform(0, 1) < 0.1 ? uniform(0.3, 0.7) : uniform(1.5, 3);
}

/* Daily runs that start within an hour of midnight. Core-hours have noise of their own too. */
static Series
make_job(Arena *arena, const Fleet *fleet, int job, int first_slow)
{
	Series series = {0};
	double usual_ms = uniform(1e4, 1e7);

	for (int day = 0; day < RUNS; day++)
	{
		PastRun *run = vec_add(arena, &series);
		double ms = usual_ms * weekly_factor(job, day) * (1 + fleet->noise * normal());

		ms *= outlier_factor(fleet) * (day >= first_slow ? fleet->step : 1);
		ms *= pow(1 + fleet->creep, fmax(0, day - first_slow));
		run->start_ms = (int64_t) DAY_MS * (20000 + day) + (int64_t) uniform(-HOUR_MS, HOUR_MS);
		run->figures[MEASURE_DURATION] = ms;
		run->figures[MEASURE_CORE_HOURS] = 8 * ms / HOUR_MS * (1 + 0.02 * normal());
		run->figures[MEASURE_INPUT] = 1e9 * (1 + 0.03 * normal());
	}
	return series;
}

/* The share of jobs flagged at their step once they have had so many runs from it on. */
static double
percent_found(Fleet fleet, int slow_runs)
{
	Arena *arena = arena_child(test_arena());
	int found = 0;

	for (int job = 0; job < JOBS; job++, arena_reset(arena))
	{
		int first_slow = 20 + (int) random_below(&dice, RUNS - 20 - slow_runs + 1);
		Series series = make_job(arena, &fleet, job, first_slow);
		ShiftList shifts;

		series.count = first_slow + slow_runs;
		shifts = find_regression(arena, &series);
		found += shifts.count == 1 && !shifts.items[0].is_growth && !shifts.items[0].is_gradual &&
				 abs((int) shifts.items[0].before.end - first_slow) <= 3;
	}
	print_message("%d of %d steps found after %d runs\n", found, JOBS, slow_runs);
	return 100.0 * found / JOBS;
}

static double
percent_flagged(Fleet fleet, size_t runs)
{
	Arena *arena = arena_child(test_arena());
	size_t flagged = 0;

	for (int job = 0; job < JOBS; job++, arena_reset(arena))
	{
		Series series = make_job(arena, &fleet, job, RUNS);

		series.count = runs;
		flagged += find_regression(arena, &series).count;
	}
	print_message("%zu of %d steady jobs flagged after %zu runs\n", flagged, JOBS, runs);
	return 100.0 * (double) flagged / JOBS;
}

/* The share of jobs called gradual, with at least four fifths of their rise, after 30 runs of it.
 */
static double
percent_gradual(Fleet fleet)
{
	Arena *arena = arena_child(test_arena());
	int found = 0;

	for (int job = 0; job < JOBS; job++, arena_reset(arena))
	{
		Series series = make_job(arena, &fleet, job, RUNS - 30);
		ShiftList shifts = find_regression(arena, &series);
		const Shift *shift = shifts.items;

		found += shifts.count == 1 && shift->is_gradual &&
				 shift->usual_after[MEASURE_DURATION] / shift->usual_before[MEASURE_DURATION] >=
					 0.8 * pow(1 + fleet.creep, 29);
	}
	print_message("%d of %d gradual rises called so\n", found, JOBS);
	return 100.0 * found / JOBS;
}

static void
tells_a_gradual_rise_from_a_step(void **state)
{
	assert_true(percent_gradual((Fleet){0.05, 0.03, 1, 0.03}) >= 85);
}

static void
finds_a_step_within_three_runs(void **state)
{
	assert_true(percent_found((Fleet){0.05, 0.03, 1.3, 0}, 3) >= 95);
}

static void
keeps_a_step_on_the_list(void **state)
{
	assert_true(percent_found((Fleet){0.05, 0.03, 1.3, 0}, 10) >= 97);
	assert_true(percent_found((Fleet){0.05, 0.03, 1.3, 0}, 30) >= 97);
}

static void
leaves_steady_jobs_alone(void **state)
{
	assert_true(percent_flagged((Fleet){0.05, 0.03, 1, 0}, RUNS) <= 1);
	assert_true(percent_flagged((Fleet){0.05, 0.03, 1, 0}, 30) <= 1);
}

static void
stands_twice_the_outliers(void **state)
{
	assert_true(percent_found((Fleet){0.05, 0.06, 1.3, 0}, 3) >= 95);
	assert_true(percent_flagged((Fleet){0.05, 0.06, 1, 0}, RUNS) <= 1);
}

static void
judges_each_job_by_its_own_noise(void **state)
{
	assert_true(percent_flagged((Fleet){0.2, 0.03, 1, 0}, RUNS) <= 1);
	assert_true(percent_found((Fleet){0.01, 0.03, 1.15, 0}, 3) >= 95);
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(finds_a_step_within_three_runs),
		cmocka_unit_test(keeps_a_step_on_the_list),
		cmocka_unit_test(tells_a_gradual_rise_from_a_step),
		cmocka_unit_test(leaves_steady_jobs_alone),
		cmocka_unit_test(judges_each_job_by_its_own_noise),
		cmocka_unit_test(stands_twice_the_outliers),
	};

	if (argc > 1)
		dice.state = strtoull(argv[1], NULL, 10);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
