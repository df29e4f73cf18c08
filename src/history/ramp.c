/* Least squares over every start and end of the slope, each from running sums. */
#include "history/ramp.h"

#include "base/host.h"

/* A rise over fewer runs is a step. */
#define LEAST_SLOPE_RUNS 7

/* Of a long stretch only so many starts are tried, which keeps the search linear. */
#define MOST_STARTS 64

static double
mean_of(const double *values, Stretch stretch)
{
	double sum = 0;

	for (size_t i = stretch.first; i < stretch.end; i++)
		sum += values[i];
	return sum / (double) stretch_length(stretch);
}

double
plateau_error(const double *values, Stretch plateau)
{
	double mean = mean_of(values, plateau);
	double squares = 0;

	for (size_t i = plateau.first; i < plateau.end; i++)
		squares += (values[i] - mean) * (values[i] - mean);
	return squares;
}

/*
 * How much of the error the best ramp that leaves its foot after "start" explains. It regresses the
 * values on a height that is 0 up to there, and 1 from "*top" on.
 */
static double
best_gain_from(const double *values, Stretch whole, size_t start, size_t *top)
{
	double mean = mean_of(values, whole);
	Stretch rest = {start + 1, whole.end};
	double on_top = (mean_of(values, rest) - mean) * (double) stretch_length(rest);
	double on_slope = 0;
	double best = 0;

	for (size_t end = start + 1; end < whole.end; end++)
	{
		double slope_runs = (double) (end - start);
		double top_runs = (double) (whole.end - 1 - end);
		double heights = (slope_runs + 1) / 2 + top_runs;
		double squares = (slope_runs + 1) * (2 * slope_runs + 1) / (6 * slope_runs) + top_runs;
		double covariance;
		double gain;

		on_slope += slope_runs * (values[end] - mean);
		on_top -= values[end] - mean;
		covariance = on_slope / slope_runs + on_top;
		gain = covariance * fabs(covariance) /
			   (squares - heights * heights / (double) stretch_length(whole));
		if (slope_runs >= LEAST_SLOPE_RUNS && gain > best)
		{
			best = gain;
			*top = end;
		}
	}
	return best;
}

Ramp
best_ramp(const double *values, Stretch whole)
{
	double flat_error = plateau_error(values, whole);
	size_t stride = 1 + stretch_length(whole) / MOST_STARTS;
	Ramp best = {.foot = whole, .top = whole, .error = INFINITY};

	for (size_t start = whole.first; start + LEAST_SLOPE_RUNS < whole.end; start += stride)
	{
		size_t top = 0;
		double gain = best_gain_from(values, whole, start, &top);

		host_check_interrupts();
		if (gain > 0 && flat_error - gain < best.error)
		{
			best.error = flat_error - gain;
			best.foot.end =
				start + 1 > whole.first + STEP_RUNS ? start + 1 : whole.first + STEP_RUNS;
			best.top.first = top < whole.end - STEP_RUNS ? top : whole.end - STEP_RUNS;
		}
	}
	return best;
}
