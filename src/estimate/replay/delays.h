/* Measures how long free slots stood empty while a stage had tasks to launch. */
#ifndef ESTIMATE_REPLAY_DELAYS_H
#define ESTIMATE_REPLAY_DELAYS_H

#include "estimate/replay/graph.h"

/* Sets each stage's lead_in and launch_delay. */
extern void delays_measure(Arena *arena, const Graph *graph, const Capacity *capacity);

#endif
