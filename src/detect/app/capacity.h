/* How a run came by its cores, and what to tell one that held too many. */
#ifndef DETECT_APP_CAPACITY_H
#define DETECT_APP_CAPACITY_H

#include "detect/detector.h"

/* What decides the number of executors, and so which advice can be followed. */
typedef enum Scaling
{
	SCALING_LOCAL,		/* there are none: tasks run in the driver */
	SCALING_DATABRICKS, /* the cluster's definition, which no Spark property changes */
	SCALING_STATIC,
	SCALING_DYNAMIC
} Scaling;

extern Scaling scaling_of(const Run *run);

/* Records "dynamic_allocation" as "on" or "off". */
extern void evidence_dynamic_allocation(const Run *run, Finding *finding);

/* Appends the advice and the remediation for holding fewer cores. */
extern void advise_less_capacity(const Run *run, Finding *finding);

/* The same for a cluster of just that size. */
extern void advise_capacity_of(const Run *run, Finding *finding, int64_t executors, int64_t cores);

/* These two are in utilization.c, beside their thresholds. */

/* Whether enough core time is idle to be worth a finding, for this kind of run. */
extern bool idleness_matters(const Check *check);

/* Whether the run has a utilization finding, which speaks for all of its idle capacity. */
extern bool is_underused(const Check *check);

#endif
