/* Advice on holding fewer cores, in the terms of the platform that the run was on. */
#include "detect/app/capacity.h"

#include "base/units.h"
#include "detect/evidence.h"

#define MIN_EXECUTORS "spark.dynamicAllocation.minExecutors"
#define MAX_EXECUTORS "spark.dynamicAllocation.maxExecutors"

static const char *const executor_floors[] = {
	MIN_EXECUTORS, "spark.dynamicAllocation.initialExecutors", "spark.executor.instances", NULL};

Scaling
scaling_of(const Run *run)
{
	if (run->is_local)
		return SCALING_LOCAL;
	if (run->is_databricks)
		return SCALING_DATABRICKS;
	return run_scales_itself(run) ? SCALING_DYNAMIC : SCALING_STATIC;
}

void
evidence_dynamic_allocation(const Run *run, Finding *finding)
{
	evidence_text(finding->evidence, "dynamic_allocation", run_scales_itself(run) ? "on" : "off");
}

/* The property that bounds the cores of the run. */
static const char *
size_property(const Run *run)
{
	if (run->totals.peak_executors == 1)
		return EXECUTOR_CORES_KEY;
	if (scaling_of(run) == SCALING_DYNAMIC)
		return MAX_EXECUTORS;
	if (text_starts_with(conf_text(&run->conf, "spark.master"), "spark://"))
		return "spark.cores.max";
	return "spark.executor.instances";
}

static void
advise_static(const Run *run, Finding *finding)
{
	/* Micro-batches come too often for an executor to reach its idle timeout. */
	if (run->is_streaming)
		advise(
			finding,
			"To hold less, lower %s, as far as batches still finish within their trigger interval.",
			size_property(run));
	else
	{
		remedy_set(finding, DYNAMIC_ALLOCATION_KEY, "true");
		advise(finding,
			   "To hold less, either turn on " DYNAMIC_ALLOCATION_KEY
			   ", so that idle executors are given back, or lower %s.",
			   size_property(run));
	}
	remedy_decrease(finding, size_property(run));
}

static void
advise_dynamic(const Run *run, Finding *finding)
{
	remedy_decrease(finding, size_property(run));
	if (conf_integer(&run->conf, MIN_EXECUTORS) > 0)
	{
		remedy_decrease(finding, MIN_EXECUTORS);
		advise(finding,
			   "To hold less, lower %s, and " MIN_EXECUTORS
			   ", which keeps executors that have no work.",
			   size_property(run));
	}
	else
		advise(finding, "To hold less, lower %s.", size_property(run));
}

void
advise_less_capacity(const Run *run, Finding *finding)
{
	switch (scaling_of(run))
	{
		case SCALING_LOCAL:
			advise(finding, "As it is, this local run could do with fewer cores.");
			break;
		case SCALING_DATABRICKS:
			remedy_code(finding, "Give the cluster fewer or smaller workers.");
			advise(finding, "To hold less, give the cluster fewer or smaller workers, or let it "
							"autoscale from a lower minimum.");
			break;
		case SCALING_STATIC:
			advise_static(run, finding);
			break;
		case SCALING_DYNAMIC:
			advise_dynamic(run, finding);
			break;
	}
}

void
advise_capacity_of(const Run *run, Finding *finding, int64_t executors, int64_t cores)
{
	const char *key = size_property(run);
	int64_t value = text_contains(key, ".cores") ? cores : executors;

	if (scaling_of(run) == SCALING_DATABRICKS)
	{
		const char *hint = text_format(run->arena, "Give the cluster's workers %s in all.",
									   format_count(run->arena, (double) cores, "core"));

		remedy_code(finding, hint);
		advise(finding, "%s", hint);
		return;
	}
	evidence_integer(remedy_decrease(finding, key), SUGGESTED, value);
	advise(finding, "Set %s to %" PRId64 ".", key, value);
	if (scaling_of(run) != SCALING_DYNAMIC)
		return;

	/* Spark refuses to start with any of these above the maximum. */
	for (const char *const *floor_key = executor_floors; *floor_key; floor_key++)
		if (conf_integer(&run->conf, *floor_key) > executors)
		{
			evidence_integer(remedy_decrease(finding, *floor_key), SUGGESTED, executors);
			advise(finding, "Lower %s to %" PRId64 " too.", *floor_key, executors);
		}
}
