/* Fits a gradual rise to values: level at first, then a straight slope, then level again. */
#ifndef HISTORY_RAMP_H
#define HISTORY_RAMP_H

#include "history/track.h"

typedef struct Ramp
{
	/* The level parts, made up from the slope to at least STEP_RUNS runs each. */
	Stretch foot;
	Stretch top;
	double error; /* the sum of squares; infinite if no ramp rises */
} Ramp;

extern Ramp best_ramp(const double *values, Stretch whole);

/* The sum of squares about the mean. */
extern double plateau_error(const double *values, Stretch plateau);

#endif
