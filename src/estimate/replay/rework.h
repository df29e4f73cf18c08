/* What is left of a stage's work after a change. */
#ifndef ESTIMATE_REPLAY_REWORK_H
#define ESTIMATE_REPLAY_REWORK_H

#include "estimate/fix.h"
#include "estimate/replay/work.h"

/* The change must have been through change_merge(). */
extern Work *change_apply(const Run *run, Arena *arena, const Change *change, const Work *work);

#endif
