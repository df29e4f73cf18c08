/* Picks the cure for skew by where the stage's data comes from. */
#include "detect/stage/skew_fix.h"

#include "detect/evidence.h"
#include "detect/stage/aqe_skew.h"
#include "detect/stage/steps.h"

#define SKEW_JOIN_KEY "spark.sql.adaptive.skewJoin.enabled"

#define SALT_HINT "Salt the hot key, or partition by a key that is more even."
#define APART_HINT "Join the hot key on its own and union the results, or salt it."

static const struct
{
	const char *name;
	const char *advice;
	const char *hint;
} aqe_cases[] = {
	[AQE_SKEW_UNKNOWN] = {NULL, "Skew handling is already on, so salt the hot join key.",
						  SALT_HINT},
	[AQE_SKEW_SPLIT] = {"split",
						"Adaptive execution already split the join's largest partitions; for more, "
						"salt the hot key.",
						SALT_HINT},
	[AQE_SKEW_EVEN_READS] =
		{"evenReads",
		 "The join's partitions are even in bytes, so look for keys that match many rows.", NULL},
	[AQE_SKEW_PLAN_SHAPE] = {"planShape",
							 "Adaptive execution cannot split this join, as one side does not come "
							 "straight from a shuffle: salt the hot key.",
							 SALT_HINT},
	[AQE_SKEW_USER_REPARTITION] =
		{"userRepartition",
		 "An explicit repartition keeps adaptive execution from splitting this join: remove it.",
		 "Take out the repartition or rebalance that precedes the join, or salt the key."},
	[AQE_SKEW_JOIN_TYPE] = {"joinType",
							"Adaptive execution cannot split every side of this type of join: join "
							"the hot key on its own, or salt it.",
							APART_HINT},
	[AQE_SKEW_BELOW_THRESHOLD] = {"belowThreshold", NULL, NULL},
	[AQE_SKEW_EXTRA_SHUFFLE] =
		{"extraShuffle",
		 "Adaptive execution left this join whole to avoid another shuffle: salt the hot key.",
		 SALT_HINT},
	[AQE_SKEW_NOT_SPLIT] = {"notSplit",
							"Adaptive execution did not split this join: salt the hot key.",
							SALT_HINT},
};

static void
advise_lower_thresholds(Finding *finding, const AqeSkew *skew)
{
	if (skew->below_bytes)
		remedy_decrease(finding, SKEW_BYTES_KEY);
	if (skew->below_factor)
		remedy_decrease(finding, SKEW_FACTOR_KEY);
	advise(finding, "The hot partition is too small for adaptive execution to split: lower %s%s%s.",
		   skew->below_bytes ? SKEW_BYTES_KEY : "",
		   skew->below_bytes && skew->below_factor ? " and " : "",
		   skew->below_factor ? SKEW_FACTOR_KEY : "");
}

static void
advise_despite_aqe(Finding *finding, bool data_tail)
{
	AqeSkew skew = aqe_skew_of(finding->conf, finding->stage, data_tail);
	const char *hint = aqe_cases[skew.reason].hint;

	evidence_text(finding->evidence, "aqe_skew", aqe_cases[skew.reason].name);
	if (skew.reason == AQE_SKEW_BELOW_THRESHOLD)
		advise_lower_thresholds(finding, &skew);
	else if (skew.reason == AQE_SKEW_EXTRA_SHUFFLE && skew.forcing_helps)
		advise(finding, "Adaptive execution left this join whole to avoid another shuffle: "
						"set " FORCE_SKEW_JOIN_KEY " to true.");
	else
	{
		advise(finding, "%s", aqe_cases[skew.reason].advice);
		if (hint && (data_tail || skew.reason != AQE_SKEW_SPLIT))
			remedy_code(finding, hint);
	}
	if (skew.forcing_helps)
		remedy_set(finding, FORCE_SKEW_JOIN_KEY, "true");
}

static void
advise_on_join(Finding *finding, bool data_tail)
{
	bool needs_aqe =
		conf_truth(finding->conf, AQE_KEY) == TRUTH_FALSE && remedy_set(finding, AQE_KEY, "true");
	bool needs_skew_join = remedy_set(finding, SKEW_JOIN_KEY, "true");

	if (needs_aqe || needs_skew_join)
		advise(finding, "Turn on %s%s%s so that Spark splits the join's hot partition.",
			   needs_aqe ? AQE_KEY : "", needs_aqe && needs_skew_join ? " and " : "",
			   needs_skew_join ? SKEW_JOIN_KEY : "");
	else
		advise_despite_aqe(finding, data_tail);
}

void
skew_fix_advise(Finding *finding, SkewSeenAs seen_as)
{
	const Stage *stage = finding->stage;
	bool from_shuffle = stage->reads == READS_SHUFFLE || seen_as == SEEN_AS_LARGE_PARTITION;
	bool predates_aqe = finding->conf->version > 0 && finding->conf->version < SPARK_VERSION(3, 0);

	if (!from_shuffle && stage->sums.input_bytes > 0)
	{
		evidence_text(finding->evidence, "origin", "inputScan");
		advise(finding, "The input is uneven: %s.", step_split_input(finding));
	}
	else if (from_shuffle && !predates_aqe && stage_joins_shuffles(stage))
	{
		evidence_text(finding->evidence, "origin", "shuffleJoin");
		advise_on_join(finding, seen_as == SEEN_AS_DATA_TAIL);
	}
	else
	{
		evidence_text(finding->evidence, "origin", "other");
		advise(finding, SALT_HINT);
		remedy_code(finding, SALT_HINT);
	}
}
