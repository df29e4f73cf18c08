/* Recognizes the common reasons why tasks and stages fail. */
#include "detect/stage/failure_advice.h"

#include "detect/evidence.h"
#include "detect/stage/steps.h"

#define MOST_ATTEMPTS 20
#define MOST_PHRASES 5

typedef struct KnownCause
{
	const char *phrases[MOST_PHRASES];
	const char *advice; /* continued by the key, if there is one */
	const char *key;	/* to raise */
} KnownCause;

/* A cause comes before its effects: an executor that runs out of memory also fails fetches. */
static const KnownCause causes[] = {
	{{"exceeding memory limit", "exceeding physical memory limit", "exceeding virtual memory limit",
	  "OOMKilled", "possible container OOM"},
	 "A container was killed for using too much memory: raise",
	 "spark.executor.memoryOverhead"},
	{{"Java heap space", "GC overhead limit exceeded"},
	 "The heap ran out: give each task less data, or raise",
	 EXECUTOR_MEMORY_KEY},
	{{"spark.driver.maxResultSize"},
	 "Too much was sent to the driver: collect less, or raise",
	 "spark.driver.maxResultSize"},
	{{"spark.kryoserializer.buffer.max"},
	 "An object was too large to serialize: raise",
	 "spark.kryoserializer.buffer.max"},
	{{"No space left on device"},
	 "A local disk filled up: shuffle and spill less, or give the nodes more disk",
	 NULL},
	{{"OutOfMemoryError", "RetryOOM"}, "Memory ran out: give each task less data", NULL},
	{{"failed the maximum allowable number of times"},
	 "Shuffle output kept being lost: find out why executors die, or raise",
	 "spark.stage.maxConsecutiveAttempts"},
	{{"preempted", "decommission"},
	 "The cluster took executors away: use nodes that are not preempted, or keep shuffle output "
	 "off them",
	 NULL},
	{{"code 137", "code is 137", "code: 137"},
	 "An executor was killed, which is most often for using too much memory: see its node's log",
	 NULL},
	{{"FetchFailed", "ExecutorLostFailure"},
	 "An executor was lost or could not be reached: see its log and its node's for why",
	 NULL},
};

FailureSigns
signs_in_text(const char *text)
{
	FailureSigns signs = 0;

	for (size_t i = 0; text && i < array_length(causes); i++)
		for (size_t j = 0; j < MOST_PHRASES && causes[i].phrases[j]; j++)
			if (str_find_any_case(str_of(text), causes[i].phrases[j]))
				signs |= 1U << i;
	return signs;
}

FailureSigns
signs_in_failure(const Failure *failure)
{
	if (failure == NULL)
		return 0;
	return signs_in_text(failure->loss_reason) | signs_in_text(failure->message) |
		   signs_in_text(failure->class_name) | signs_in_text(failure->reason);
}

void
failure_advise(const Check *check, Finding *finding, FailureSigns signs)
{
	const KnownCause *cause = signs ? &causes[__builtin_ctz(signs)] : NULL;

	if (cause == NULL)
		advise(finding,
			   "Look up the first error in the driver's log, and fix the code or data behind it.");
	else if (cause->key == NULL)
		advise(finding, "%s.", cause->advice);
	else if (text_is(cause->key, EXECUTOR_MEMORY_KEY))
		advise(finding, "%s %s.", cause->advice, step_more_heap(check, finding));
	else
	{
		remedy_increase(finding, cause->key);
		advise(finding, "%s %s.", cause->advice, cause->key);
	}
}

const char *
failure_name(const Failure *failure)
{
	if (failure->class_name)
		return failure->class_name;
	return failure->reason ? failure->reason : "an unknown error";
}

static void
describe_attempt(const Run *run, Evidence *entry, const Task *task)
{
	evidence_integer(entry, "task_id", task->task_id);
	evidence_integer(entry, "attempt_number",
					 task->attempt_number == NO_INDEX ? UNKNOWN : task->attempt_number);
	evidence_text(entry, "host", run_label(run, task->host));
	evidence_text(entry, "executor_id", run_executor_id(run, task->executor));
	evidence_text(entry, "reason", run_label(run, task->reason));
	if (!task->has_metrics)
		return;
	evidence_integer(entry, "peak_execution_memory",
					 task->has_peak_execution_memory ? task->peak_execution_memory : UNKNOWN);
	evidence_integer(entry, "memory_spilled", task->memory_spilled);
	evidence_integer(entry, "shuffle_write", task->shuffle_write);
}

void
evidence_attempts(const Check *check, Finding *finding, const char *key,
				  bool (*wanted)(const Stage *stage, const Task *task))
{
	const Stage *stage = finding->stage;
	Evidence *list = evidence_array(finding->evidence, key);
	int listed = 0;

	evidence_integer(finding->evidence, "num_tasks", stage->task_count);
	evidence_integer(finding->evidence, "memory_bytes_spilled", stage->sums.memory_bytes_spilled);
	vec_foreach (task, &stage->attempts)
		if (listed < MOST_ATTEMPTS && wanted(stage, task))
		{
			describe_attempt(check->run, evidence_object(list, NULL), task);
			listed++;
		}
}
