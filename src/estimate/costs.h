/* The task time that a cause took, where Spark has no one metric for it. */
#ifndef ESTIMATE_COSTS_H
#define ESTIMATE_COSTS_H

#include "model/run.h"

/* What one of the stage's tasks costs however few rows it has. */
extern double task_fixed_cost_ms(const Stage *stage);

/* Of sorting the task's spill, writing it and merging it back. */
extern double spill_cost_ms(const Task *task);

/* Of writing so much to a shuffle, and again of reading it. The bytes are uncompressed. */
extern double shuffle_cost_ms(double rows, double bytes);

#endif
