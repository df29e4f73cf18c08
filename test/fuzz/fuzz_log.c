/* Takes a whole log through the model, the detectors, the replay and the fingerprints. */
#include <jansson.h>

#include "detect/diagnose.h"
#include "fuzz/fuzz.h"
#include "model/fingerprint.h"
#include "model/identity.h"

static bool
is_length(int64_t ms)
{
	return !is_known(ms) || ms >= 0;
}

static bool
is_amount(double figure)
{
	return isnan(figure) || (figure >= 0 && isfinite(figure));
}

static bool
is_json(const char *text)
{
	json_t *value = text ? json_loads(text, 0, NULL) : NULL;

	json_decref(value);
	return !text || value;
}

static void
check_stage(const Run *run, const Stage *stage)
{
	TextVec frames = application_frames(run->arena, stage->details);
	Digest key;

	require(stage->duration_ms >= 0 && is_length(stage->task_active_ms));
	require(is_length(stage->sums.task_time_ms) && is_length(stage->spent.task_time_ms));
	require(is_length(stage->sums.input_bytes) && is_length(stage->spent.shuffle_read_bytes));
	require(is_length(stage->retry_waste_ms) && is_length(stage->speculation_waste_ms));
	require(is_amount(stage->gc_pct) && is_amount(stage->avg_concurrency));
	require(is_amount(stage->straggler_excess_ms) && is_amount(stage->tail_replay_recovery_ms));
	require(is_storable(stage->name) && is_storable(stage->failure_reason));
	require(is_storable(stage_operators(run, stage)));
	vec_foreach (frame, &frames)
		require(is_storable(*frame));
	vec_foreach (task, &stage->attempts)
		require(is_length(task_duration(task)));
	(void) stage_fingerprint(run, stage);
	(void) stage_stable_fingerprint(run, stage);
	(void) stage_structural_key(run, stage, &key);
	(void) stage_is_bookkeeping(stage);
}

static void
check_run(const Run *run)
{
	Properties properties = run_job_properties(run);

	require(is_length(run->run_ms) && is_length(run->app_duration_ms));
	require(is_length(run->lost_events) && is_amount(run->totals.total_slots));
	require(is_storable(run->app_id) && is_storable(run->app_name));
	(void) run_identity(run);
	vec_foreach (value, &properties.values)
		require(is_storable(*value));
	vec_foreach (stage, &run->stages)
		check_stage(run, *stage);
	vec_foreach (executor, &run->executors)
		require(is_length(executor->alive_ms) && is_storable(executor->removed_reason));
	vec_foreach (execution, &run->executions)
	{
		require(is_storable((*execution)->description));
		(void) execution_fingerprint(run, *execution);
		(void) execution_structure(run, *execution);
	}
}

static void
check_finding(const Finding *finding)
{
	const Estimate *estimate = &finding->estimate;

	require(is_amount(finding->expected_saving_ms) && !isinf(finding->value));
	require(is_amount(estimate->wall_clock_low_ms) && is_amount(estimate->wall_clock_high_ms));
	require(is_amount(estimate->core_time_ms) && is_amount(estimate->idle_core_time_ms));
	require(is_amount(estimate->raw_waste.value));
	require(finding->advice && is_storable(finding->advice) && is_storable(finding->location));
	require(is_storable(finding->value_text));
	require(is_json(finding->evidence_json) && is_json(finding->remediation_json));
}

static void
check_replay(Replay *replay)
{
	IntVec slots = replay_default_slots(replay);

	vec_foreach (count, &slots)
	{
		WhatIf what_if = replay_what_if(replay, *count);

		require(*count > 0 && is_amount(what_if.predicted_ms) && is_amount(what_if.core_hours));
	}
	require(is_amount(replay_what_if(replay, INT32_MAX).predicted_ms));
}

static void
analyse(Arena *arena, const Limits *limits, Str log)
{
	Input *input = input_open_source(arena, limits, source_from_memory(arena, "fuzz", log));
	const Run *run = run_read(arena, limits, input, 0);
	const Diagnosis *diagnosis = diagnose_run(run, tuning_parse(arena, "{}"));

	check_run(run);
	vec_foreach (finding, &diagnosis->findings)
		check_finding(*finding);
	require(is_amount(diagnosis->expected_saving_ms) && is_json(diagnosis->checks_not_run_json));
	vec_foreach (stage, &run->stages)
		(void) replay_on_critical_path(diagnosis->replay, *stage);
	check_replay(diagnosis->replay);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Limits limits = DEFAULT_LIMITS;
	Arena *arena = arena_create(NULL, 64 * MIB);

	/* No number in a small log may ask for much memory. */
	limits.max_archive_layers = 0;
	if (RAISES(analyse(arena, &limits, (Str){(const char *) data, size})))
		require(!text_contains(last_error.hint, "max_memory"));
	arena_destroy(arena);
	return 0;
}
