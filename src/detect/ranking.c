/* Expected savings, severity and order. */
#include "detect/ranking.h"

#include "detect/registry.h"

/* A saving under this fraction of the run is within the noise of the replay. */
#define NEGLIGIBLE_SHARE 0.001

/* The best knowledge of how much sooner the run would end; NAN if there is none. */
static double
saving_ms(const Finding *finding)
{
	return isnan(finding->expected_saving_ms) ? finding->estimate.wall_clock_high_ms
											  : finding->expected_saving_ms;
}

/* Sorts before any key that follows: a saving, waste, neither, a fix that saves nothing. */
static int64_t
saving_key(const Run *run, const Finding *finding)
{
	if (finding->expected_saving_ms < NEGLIGIBLE_SHARE * as_double(run->run_ms))
		return 3;
	if (!isnan(saving_ms(finding)))
		return sort_key_of(-saving_ms(finding));
	return finding->estimate.raw_waste.unit != WASTE_NONE ? 1 : 2;
}

/* The replay bounds its work, so the largest claims get it first. */
static void
predict_savings(Diagnosis *diagnosis)
{
	Arena *arena = diagnosis->run->arena;
	FindingList by_claim = {0};

	vec_foreach (finding, &diagnosis->findings)
		if ((*finding)->fixes.count > 0)
			vec_push(arena, &by_claim, *finding);
	vec_sort_by(arena, &by_claim, finding, saving_key(diagnosis->run, *finding));
	vec_foreach (finding, &by_claim)
		(*finding)->expected_saving_ms = replay_saving_ms(diagnosis->replay, &(*finding)->fixes);
}

static void
grade(const Diagnosis *diagnosis, Finding *finding)
{
	const Run *run = diagnosis->run;
	double share = saving_ms(finding) / as_double(run->run_ms);
	double warning = WARNING_SHARE;
	double critical = CRITICAL_SHARE;
	StageList stages = {0};
	double task_time_ms = 0;

	if (finding->severity_fixed)
		return;
	if (finding->detector->grading)
		finding->detector->grading(&diagnosis->checks[detector_number(finding->detector)], &warning,
								   &critical);
	if (share >= critical)
		finding->severity = SEVERITY_CRITICAL;
	else if (!isnan(share))
		finding->severity = share >= warning ? SEVERITY_WARNING : SEVERITY_INFO;

	/* A stage that does a sliver of the run's work is not where to look first. */
	if (finding->severity != SEVERITY_CRITICAL || finding->stage_ids.count != 1)
		return;
	run_collect_stages(run, &finding->stage_ids, &stages);
	vec_foreach (stage, &stages)
		task_time_ms += (double) (*stage)->sums.task_time_ms;
	if (task_time_ms > 0 && task_time_ms < CRITICAL_SHARE * (double) run->totals.run_task_time_ms)
		finding->severity = SEVERITY_WARNING;
}

/* It passed its floor only on the strength of its loop, and the loop does not bear that out. */
static bool
is_loop_noise(const Diagnosis *diagnosis, const Finding *finding)
{
	const Stage *stage = finding->stage;
	double floor_ms = WARNING_SHARE * as_double(diagnosis->run->run_ms);

	return stage && diagnosis->loop_factors[stage->position] > 1 &&
		   (double) stage->duration_ms < floor_ms && finding->severity == SEVERITY_INFO &&
		   !(saving_ms(finding) >= floor_ms);
}

/* The sort is stable, so the last key decides first and full ties stay as they were reported. */
static void
order(const Run *run, FindingList *findings)
{
	Arena *arena = run->arena;

	vec_sort_by(arena, findings, each,
				(*each)->execution ? (*each)->execution->execution_id : INT64_MAX);
	vec_sort_by(arena, findings, each,
				(*each)->stage ? (int64_t) (*each)->stage->position : INT64_MAX);
	vec_sort_by(arena, findings, each, (int64_t) detector_number((*each)->detector));
	vec_sort_by(arena, findings, each, (*each)->detector->order);
	vec_sort_by(arena, findings, each, saving_key(run, *each));
	vec_sort_by(arena, findings, each, -(int64_t) (*each)->severity);
}

void
rank_findings(Diagnosis *diagnosis)
{
	Arena *arena = diagnosis->run->arena;
	FindingList kept = {0};
	FixList fixes = {0};

	predict_savings(diagnosis);
	vec_foreach (finding, &diagnosis->findings)
	{
		host_check_interrupts();
		grade(diagnosis, *finding);
		if (is_loop_noise(diagnosis, *finding))
			continue;
		vec_push(arena, &kept, *finding);
		vec_foreach (fix, &(*finding)->fixes)
			vec_push(arena, &fixes, *fix);
	}
	order(diagnosis->run, &kept);
	diagnosis->findings = kept;
	diagnosis->expected_saving_ms = replay_joint_saving_ms(diagnosis->replay, &fixes);

	/* A schedule can come out worse for a further fix, which one is free to leave out. */
	vec_foreach (finding, &kept)
		if ((*finding)->expected_saving_ms > diagnosis->expected_saving_ms)
			diagnosis->expected_saving_ms = (*finding)->expected_saving_ms;
	diagnosis->replay_error_pct = replay_error_pct(diagnosis->replay);
}
