/* Questions asked of finished stages. */
#include "model/stage.h"

const char *
stage_status_name(StageStatus status)
{
	static const char *const names[] = {"open", "complete", "failed"};

	return names[status];
}

const char *
reads_name(Reads reads)
{
	static const char *const names[] = {"other", "input", "shuffle"};

	return names[reads];
}

const char *
spill_class_name(SpillClass spill_class)
{
	static const char *const names[] = {"unclassified", "skew", "volume"};

	return names[spill_class];
}

double
stage_skew_ratio(const Stage *stage, double min_tasks_for_p95)
{
	const Quantiles *duration = &stage->task_duration;

	return ratio(
		(double) ((double) stage->task_count < min_tasks_for_p95 ? duration->max : duration->p95),
		duration->p50);
}

int64_t
stages_union_ms(Arena *arena, const StageList *stages)
{
	SpanVec windows = {0};

	vec_foreach (stage, stages)
		spans_add(arena, &windows, (*stage)->submitted_at, (*stage)->completed_at);
	return spans_unite(arena, &windows);
}
