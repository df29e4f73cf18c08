/* How the hosts or the executors of one stage compare on one figure. */
#ifndef DETECT_STAGE_WORKERS_H
#define DETECT_STAGE_WORKERS_H

#include "model/run.h"

typedef enum Dimension
{
	DIMENSION_TASK_TIME,
	DIMENSION_INPUT,
	DIMENSION_SHUFFLE,
	DIMENSION_STORAGE /* not a figure of tasks: each executor counts as one */
} Dimension;

typedef struct Standing
{
	int32_t worker;
	const char *name;
	double tasks;
	double total;
	double value; /* per task */
	double log_mean;
} Standing;

typedef struct Standings
{
	Arena *arena;
	const Stage *stage;
	Dimension dimension;
	bool by_host;
	VEC(Standing) workers;
	double median; /* of their values */

	/* Of ln(1 + x) of each task. These and log_mean take a pass over the tasks, made on demand. */
	bool has_logs;
	double log_median;
	double log_sd;
} Standings;

/* Hosts are compared on task time. */
extern Standings standings_of_hosts(Arena *arena, const Run *run, const Stage *stage);
extern Standings standings_of_executors(Arena *arena, const Run *run, const Stage *stage,
										Dimension dimension);

/* The worker's geometric mean over that of the median worker. */
extern double standing_typical_ratio(Standings *standings, const Standing *worker);

/* By how many standard errors it is above the median worker. NAN if all tasks are alike. */
extern double standing_score(Standings *standings, const Standing *worker);

#endif
