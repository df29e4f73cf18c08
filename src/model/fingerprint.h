/*
 * Identities that hold from one run of a job to the next. They are stored and compared for years,
 * so their definitions are frozen. Each is worked out when first asked for.
 */
#ifndef MODEL_FINGERPRINT_H
#define MODEL_FINGERPRINT_H

#include "base/digest.h"
#include "model/run.h"

extern struct Fingerprints *fingerprints_create(const Run *run);

/* Of a node's detail, without the ids that Spark makes up. */
extern Digest node_detail_digest(const Run *run, const PlanNode *node);

/* The stage's name and its part of the plan, without the ids that Spark makes up. */
extern Digest stage_fingerprint(const Run *run, const Stage *stage);

/* The same without numbers, dates, value lists and temporary paths: it follows a scheduled job. */
extern Digest stage_stable_fingerprint(const Run *run, const Stage *stage);

/* Of the stable fingerprints of its stages, or of its plan if it has no stages. */
extern Digest execution_fingerprint(const Run *run, const Execution *execution);

/* Of its operators and the columns that each names. False if no operator is known. */
extern bool stage_structural_key(const Run *run, const Stage *stage, Digest *key);

/* The same for a query, however Spark chose to join it; with no plan, of its stages' names. */
extern Digest execution_structure(const Run *run, const Execution *execution);

#endif
