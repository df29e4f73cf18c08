/* A stage's slow tail is reported once: as skew if data explains it, else as a straggler. */
#ifndef DETECT_STAGE_TAIL_H
#define DETECT_STAGE_TAIL_H

#include "detect/detector.h"

typedef enum TailCause
{
	CAUSE_UNATTRIBUTED, /* the tasks read too little to compare */
	CAUSE_DATA,
	CAUSE_GC,
	CAUSE_FETCH_WAIT,
	CAUSE_HOST,
	CAUSE_UNEXPLAINED
} TailCause;

/* A tail as skew's thresholds judge it. */
typedef struct Tail
{
	TailCause cause;
	double cause_ms;
	bool is_marked; /* it is long and costly enough to report; the rest is set only then */
	const char *metric;
	double ratio;
	Confidence confidence;
	Estimate estimate;
} Tail;

/* These take any detector's check. They are in skew.c and straggler.c, beside their thresholds. */
extern Tail tail_of(const Check *check, const Stage *stage);
extern bool tail_is_reported(const Check *check, const Stage *stage);

static inline bool
tail_is_skew(const Tail *tail)
{
	return tail->is_marked && tail->cause == CAUSE_DATA;
}

/* Whether fixing the tail, in every pass if it is in a loop, recovers that fraction of the run. */
static inline bool
tail_reaches_share(const Check *check, const Stage *stage, const Estimate *estimate,
				   double fraction)
{
	double ms = stage_has_window(stage) ? estimate->wall_clock_high_ms : estimate->raw_waste.value;

	return reaches_share(check, ms * stage_loop_factor(check, stage), fraction);
}

#endif
