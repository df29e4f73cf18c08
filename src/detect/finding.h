/* One problem in one run, with what it costs and what to do about it. */
#ifndef DETECT_FINDING_H
#define DETECT_FINDING_H

#include "base/digest.h"
#include "estimate/estimate.h"
#include "estimate/fix.h"
#include "estimate/replay.h"

/* jansson's header cannot be included beside the server's. */
struct json_t;

typedef struct Detector Detector;

typedef enum Severity
{
	SEVERITY_INFO,
	SEVERITY_WARNING,
	SEVERITY_CRITICAL
} Severity;

typedef enum Confidence
{
	CONFIDENCE_NONE,
	CONFIDENCE_LOW,
	CONFIDENCE_MEDIUM,
	CONFIDENCE_HIGH
} Confidence;

typedef struct Finding
{
	/* Set when it is reported. */
	const Detector *detector;
	Arena *arena;
	const Conf *conf;			/* what its remediation is judged against */
	const Stage *stage;			/* of a stage finding; of a folded one, the worst occurrence */
	const Execution *execution; /* of a SQL finding, or of the stage */
	IntVec stage_ids;			/* a stage finding starts with its own; others are the detector's */

	/* Set by the detector. */
	const char *rule;
	Severity severity;	 /* stands unless a saving is known to grade it by */
	bool severity_fixed; /* stands whatever it saves */
	Confidence confidence;
	const char *metric;
	double value;
	const char *value_text;
	const char *advice;
	const char *validation_required;
	const char *location;  /* defaults to the call site or query */
	const char *subject;   /* tells apart findings of one rule and place; the same in every run */
	bool data_unavailable; /* it only says that the log lacks what the check needs */
	const Detector *yields_to; /* whose finding on the same stage removes this one */
	Estimate estimate;		   /* starts informational */
	Fix *fix;				   /* for the replay; NULL if the saving cannot be predicted */
	struct json_t *evidence;
	struct json_t *remediation;

	/* Set once all detectors have run. */
	FixList fixes;		 /* of every occurrence */
	int64_t occurrences; /* like findings folded into this one */
	double expected_saving_ms;
	Digest key;
	const char *finding_key; /* the same, as text */
	const char *evidence_json;
	const char *remediation_json;
	const char *tuned_thresholds_json; /* NULL if none was tuned */
} Finding;

typedef VEC(Finding *) FindingList;

extern const char *severity_name(Severity severity);

/* NULL for CONFIDENCE_NONE. */
extern const char *confidence_name(Confidence confidence);

#endif
