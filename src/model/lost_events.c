/* Spark leaves no mark where it dropped events, so count what the rest of the log implies. */
#include "model/fold.h"

static int64_t
lost_of_stage(const Stage *stage)
{
	const Job *job = stage->job;
	int64_t lost = !stage->announced;

	if (!stage_is_finished(stage))
		return lost + (job && job->result == JOB_SUCCEEDED);

	/* An earlier attempt's tasks may complete a retry, so only lone attempts can tell. */
	if (stage->status == STAGE_COMPLETE && stage->logical->attempts.count == 1)
		lost += larger(0, known_or(stage->planned_tasks, 0) - (int64_t) stage->attempts.count);
	return lost;
}

int64_t
count_lost_events(const Run *run)
{
	/* Job ids count from 0, and each job has a start and an end. */
	int64_t lost = run->jobs.count > 0 ? 2 * run->jobs.items[0]->job_id : 0;

	vec_foreach (job, &run->jobs)
		lost += !(*job)->started;
	vec_foreach (stage, &run->stages)
		accumulate(&lost, lost_of_stage(*stage));
	return lost;
}
