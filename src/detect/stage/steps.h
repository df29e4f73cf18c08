/* Remedies that several detectors offer. Each adds its step and returns words for the advice. */
#ifndef DETECT_STAGE_STEPS_H
#define DETECT_STAGE_STEPS_H

#include "detect/detector.h"

#define AQE_KEY "spark.sql.adaptive.enabled"
#define ADVISORY_KEY "spark.sql.adaptive.advisoryPartitionSizeInBytes"
#define SPLIT_BYTES_KEY "spark.sql.files.maxPartitionBytes"

/* The name of the property to raise. */
extern const char *step_more_heap(const Check *check, Finding *finding);

/* A clause that starts with a comma; empty if speculation is on, or there is no cluster. */
extern const char *step_speculate(const Check *check, Finding *finding);

/* A clause on dividing what the finding's stage reads from storage among more tasks. */
extern const char *step_split_input(Finding *finding);

#endif
