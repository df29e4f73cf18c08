/* How stages that ran at the same time shared the wall clock. */
#ifndef ESTIMATE_OCCUPANCY_H
#define ESTIMATE_OCCUPANCY_H

#include "model/run.h"

/* By Stage.position: the share of its window that each stage had to itself, or NAN. */
extern const double *occupancy_gates(const Run *run);

#endif
