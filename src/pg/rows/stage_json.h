/* The figures of a stage that are no single number, as jsonb. Each is NULL if there is nothing. */
#ifndef PG_ROWS_STAGE_JSON_H
#define PG_ROWS_STAGE_JSON_H

#include "pg/values.h"

#include "model/stage.h"

extern Jsonb *tallies_json(const Tallies *tallies);
extern Jsonb *tail_json(const TailAttribution *tail);
extern Jsonb *failure_groups_json(const FailureGroups *groups);

#endif
