/* When attempts whose work was thrown away are worth reporting. */
#ifndef DETECT_STAGE_WASTED_ATTEMPTS_H
#define DETECT_STAGE_WASTED_ATTEMPTS_H

#include "detect/detector.h"

/* The thresholds of both detectors of waste, in this order. */
enum
{
	MIN_WASTED,
	MIN_WASTE_MS,
	MIN_WASTE_SHARE
};

#define WASTE_THRESHOLDS(attempts, ms)                                                             \
	{                                                                                              \
		[MIN_WASTED] = {"min_wasted", {attempts}, 0, "Wasted attempts that a stage must have."},   \
		[MIN_WASTE_MS] = {"min_waste_ms", {ms}, 0, "Time that they must have taken, in ms."},      \
		[MIN_WASTE_SHARE] =                                                                        \
			{"min_waste_share",                                                                    \
			 {0.05},                                                                               \
			 0,                                                                                    \
			 "Share of the run's task time from which fewer or shorter attempts count too."},      \
		{0},                                                                                       \
	}

static inline bool
waste_is_large(const Check *check, int64_t attempts, int64_t ms)
{
	return attempts > 0 && (double) attempts >= threshold(check, MIN_WASTED) &&
		   (double) ms >= threshold(check, MIN_WASTE_MS);
}

/* Under a second, it is not worth anyone's time however short the run. */
static inline bool
waste_is_large_share(const Check *check, int64_t ms)
{
	return (double) ms >= MS_PER_SECOND &&
		   ratio((double) ms, (double) check->run->totals.spent.task_time_ms) >=
			   threshold(check, MIN_WASTE_SHARE);
}

#endif
