/* What is left of a stage's work after a change. */
#ifndef ESTIMATE_FIX_APPLY_H
#define ESTIMATE_FIX_APPLY_H

#include "estimate/fix.h"
#include "estimate/replay_work.h"

/* The change must have been through change_merge(). */
extern Work *change_apply(const Run *run, Arena *arena, const Change *change, const Work *work);

#endif
