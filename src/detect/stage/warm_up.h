/* An executor's first tasks of a stage also load classes, compile code and fetch broadcasts. */
#ifndef DETECT_STAGE_WARM_UP_H
#define DETECT_STAGE_WARM_UP_H

#include "model/run.h"

/* Whether the stage has a tail that is little more than that, and so has no fix. */
extern bool tail_is_warm_up(Arena *arena, const Stage *stage);

#endif
