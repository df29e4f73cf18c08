/* Which operators of a stage spilled. */
#ifndef DETECT_STAGE_SPILL_OPERATORS_H
#define DETECT_STAGE_SPILL_OPERATORS_H

#include "detect/finding.h"

/*
 * Adds the evidence "operators", "exchanges" and "sql_description". Returns the operator that
 * spilled most, in words; NULL if the plan shows none.
 */
extern const char *spill_operators_describe(Finding *finding);

#endif
