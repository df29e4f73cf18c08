/* What to do about data that is spread unevenly over a stage's tasks. */
#ifndef DETECT_STAGE_SKEW_FIX_H
#define DETECT_STAGE_SKEW_FIX_H

#include "detect/detector.h"

typedef enum SkewSeenAs
{
	SEEN_AS_DATA_TAIL,		/* slow tasks, which their data explains */
	SEEN_AS_SLOW_TAIL,		/* slow tasks, which it explains in part */
	SEEN_AS_LARGE_PARTITION /* one shuffle partition far above the rest */
} SkewSeenAs;

/* Adds the evidence "origin" and "aqe_skew", the remediation and a sentence of advice. */
extern void skew_fix_advise(Finding *finding, SkewSeenAs seen_as);

#endif
